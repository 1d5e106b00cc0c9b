"""Find the project's skills, which are folders with a SKILL.md in the places where agent hosts look for them."""

import os
import re
from typing import NamedTuple

from gitnotebook.errors import Finding, UnreadableError
from gitnotebook.git.objects import Reader
from gitnotebook.model.layout import CONFIG
from gitnotebook.store.sources import BlobSource, Source, WorkTreeSource
from gitnotebook.store.store import Store
from gitnotebook.text import one_line

FOLDERS = (".quaderno/skills", ".agents/skills", ".claude/skills")


class Skill(NamedTuple):
    name: str
    path: str
    description: str
    text: str


def _parse(path: str, content: bytes) -> tuple[str, str]:
    from gitnotebook.credentials import masked
    from gitnotebook.format.decoding import decode
    from gitnotebook.format.front_matter import parse_front_matter

    try:
        text = masked(decode(path, content))
    except UnreadableError as error:
        return f"(unreadable: {error.finding.problem})", ""
    try:
        front = parse_front_matter(path, text.split("\n"))
    except UnreadableError:
        # Hosts accept an unquoted colon in a description, though YAML does not.
        return "".join(re.findall(r"(?m)^description: *(.*)", text)[:1]), text.strip()
    return one_line(str(front.values.get("description", ""))), "\n".join(text.split("\n")[front.end :]).strip()


def _in_work_tree(store: Store) -> tuple[Source, list[str]]:
    root = store.repository.root
    folders = [name for name in FOLDERS if os.path.isdir(store.repository.path(name)) and store.repository.holds(name)]
    paths = (
        f"{folder}/{name}/SKILL.md" for folder in folders for name in sorted(os.listdir(os.path.join(root, folder)))
    )
    # One folder is often a link to another. Only a link that leaves the repository is not followed.
    real = (os.path.realpath(os.path.join(root, path)) for path in paths if store.repository.holds(path))
    inside = [os.path.relpath(path, root) for path in real if os.path.isfile(path)]
    return WorkTreeSource(store.repository), [path for path in inside if path.endswith("/SKILL.md")]


def unknown_skills(store: Store, reader: Reader, commit: str = "") -> list[Finding]:
    """Warn of each name under `[skills] always` that no skill has."""
    wanted = store.config.always_skills
    known = [skill.name for skill in find_skills(store, reader, commit)] if wanted else []
    unknown = [name for name in wanted if name not in known]
    if not unknown:
        return []
    from gitnotebook.format.config_parser import line_of

    line = line_of(store.text(CONFIG), ("skills", "always"))
    fix = f"The skills are: {', '.join(known)}." if known else f"Put a skill in {FOLDERS[0]}/NAME/SKILL.md."
    problems = (f"`skills.always` names {name}, and there is no such skill" for name in unknown)
    return [Finding(CONFIG, line, "unknown-skill", problem, fix, "warning") for problem in problems]


def find_skills(store: Store, reader: Reader, commit: str = "") -> list[Skill]:
    """List the skills in a commit, or else in the work tree. Of two with one name, the first counts."""
    if commit:
        files = {path: blob for folder in FOLDERS for path, blob in reader.tree(commit, folder).items()}
        source: Source = BlobSource(reader, files)
        paths = [path for path in files if path.endswith("/SKILL.md") and path.count("/") == 3]
    else:
        source, paths = _in_work_tree(store)
    skills: dict[str, Skill] = {}
    for path, parsed in store.files.of(source).derive("skills", paths, _parse).items():
        name = path.split("/")[-2]
        if name not in skills and not isinstance(parsed, Finding):
            skills[name] = Skill(name, path, *parsed)
    return list(skills.values())
