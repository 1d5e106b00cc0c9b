"""The gate's two questions: does this commit need a handover update, and does it have one?"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from gitnotebook.git.objects import Change, Reader
from gitnotebook.notebook.config import Config
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.layout import in_notebook, is_handover, is_pack
from gitnotebook.notebook.sources import BlobSource
from gitnotebook.notebook.store import Store
from gitnotebook.notebook.vocabulary import TOOL_SECTIONS

_REPLAYED = re.compile(r"\A\s*(?:fixup|squash|amend)! |^This reverts commit [0-9a-f]{7,}", re.MULTILINE)


def gated_paths(config: Config, paths: Iterable[str]) -> list[str]:
    return [
        path
        for path in paths
        if not in_notebook(path) and (not config.paths or config.paths.match(path)) and not config.exempt.match(path)
    ]


def is_exempt_author(config: Config, *names: str) -> bool:
    # Only * and ? are wildcards: the brackets in `dependabot[bot]` are part of the name.
    patterns = [pattern.casefold().replace("[", "[[]") for pattern in config.exempt_authors]
    return any(fnmatchcase(name.casefold(), pattern) for name in names if name for pattern in patterns)


def is_revert_or_fixup(message: str) -> bool:
    return _REPLAYED.search(message) is not None


def gates_commits(config: Config, agent: str) -> bool:
    return config.policy == "commit" and (config.applies_to == "all" or bool(agent))


def _words(handover: Handover) -> Counter[tuple[str, str]]:
    """What the author said, and under which heading. Layout, ids and what the tool writes are left out."""
    texts = [("title", handover.title)]
    texts += [(section.key, section.text) for section in handover.sections if section.key not in TOOL_SECTIONS]
    for entry in handover.entries:
        said = (entry.text, *entry.details.values(), *entry.paths, *(old.text or old.id for old in entry.replaces))
        texts += [(entry.section, text) for text in said]
    return Counter((section, word) for section, text in texts for word in re.findall(r"\w+", text))


def updated_handovers(
    store: Store, reader: Reader, changes: Sequence[Change], may_be_reworded: Callable[[Handover], bool]
) -> list[Handover]:
    """The handovers that some changes add, or reword where that counts. One that only moved is not new."""
    touched = [change for change in changes if is_handover(change.path)]
    after = {change.path: change.new for change in touched if change.status != "D"}
    before = {change.path: change.old for change in touched if change.status != "A"}
    if not after:
        return []
    if any(is_pack(change.path) for change in changes):
        before = {path: blob for path, blob in before.items() if path in after}  # the others moved into the archive
    new_versions = store.of(BlobSource(reader, after)).read_handovers(after)
    old_versions = {file.path: file for file in store.of(BlobSource(reader, before)).read_handovers(before)}
    deleted = [_words(file) for path, file in old_versions.items() if path not in after]

    def is_update(file: Handover) -> bool:
        if file.path not in before:
            return not deleted or _words(file) not in deleted
        old = old_versions.get(file.path)
        return (old is None or bool(_words(file) - _words(old))) and may_be_reworded(old or file)

    return list(filter(is_update, new_versions))
