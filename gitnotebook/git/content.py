"""Questions about the project's own files: their blobs, the lines that a diff adds, and who wrote a line."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitnotebook.git.repository import Repository

DELETED = "deleted"
_LONGEST_PATH = 4096


class AddedLine(NamedTuple):
    path: str
    number: int
    text: str


def _unquoted(name: str) -> str:
    """Git writes an unusual path as a C string."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))


def work_tree_blobs(repository: Repository, paths: Sequence[str]) -> dict[str, str]:
    """The id that each file would have if staged now. Links and submodules are left out."""
    # The paths may come from a handover, which must not make us read outside the repository.
    paths = list(filter(repository.holds, paths))
    blobs = {path: DELETED for path in paths if not os.path.lexists(repository.path(path))}
    files = [
        path for path in paths if os.path.isfile(repository.path(path)) and not os.path.islink(repository.path(path))
    ]
    quoted = ('"{}"\n'.format(re.sub(r'["\\\n\r]', lambda found: f"\\{ord(found[0]):03o}", path)) for path in files)
    ids = repository.git("hash-object", "--stdin-paths", stdin="".join(quoted)).split() if files else []
    return dict(sorted((blobs | dict(zip(files, ids, strict=True))).items()))


def committed_blobs(repository: Repository, commit: str, paths: Sequence[str]) -> dict[str, str]:
    blobs = dict.fromkeys(paths, DELETED)
    # They may come from a handover, and git dies at one that is not plainly below the root.
    paths = [path for path in paths if len(path) < _LONGEST_PATH and not {"", ".", ".."} & set(path.split("/"))]
    for start in range(0, len(paths), 500):
        listing = repository.git("ls-tree", "-z", "--full-tree", commit, "--", *paths[start : start + 500])
        rows = (row.partition("\t") for row in listing.split("\0") if row)
        blobs |= {path: header.split(" ")[2] for header, _, path in rows if path in blobs}
    return blobs


def file_names(repository: Repository, commit: str = "", untracked: bool = False) -> str:
    """Every path in a commit or else in the index, or the untracked ones, each followed by a NUL."""
    if commit:
        return repository.git("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
    return repository.git("ls-files", "-z", *(("--others", "--exclude-standard") if untracked else ()))


def added_lines(repository: Repository, base: str, tip: str = "") -> Iterator[AddedLine]:
    """From a commit to another, or to the index. A file that only moved adds nothing."""
    # --text, or a `-diff` attribute on the branch would hide its lines.
    options = ("-p", "--text", "-U0", "-M", "--no-prefix", "--diff-filter=d", "--inter-hunk-context=0")
    ends = ("diff-tree", "-r", *options, base, tip) if tip else ("diff-index", "--cached", *options, base)
    path, number = "", 0
    for line in repository.git(*ends, "--").split("\n"):
        if line.startswith("diff --git "):
            number = 0
        elif line.startswith("@@ "):
            number = int(line.split(" ")[2].partition(",")[0]) or 1
        elif line.startswith("+++ ") and not number:
            path = _unquoted(line[4:].removesuffix("\t"))
        elif line.startswith("+") and number:
            if "\0" not in line:
                yield AddedLine(path, number, line[1:].removesuffix("\r"))
            number += 1


def patch(repository: Repository, base: str, tip: str, path: str) -> list[str]:
    """The lines that changed in one file, each with its + or -."""
    lines = repository.git("diff-tree", "-r", "-p", "--text", "-U0", "--ignore-cr-at-eol", base, tip, "--", path).split(
        "\n"
    )
    first_hunk = next((at for at, line in enumerate(lines) if line.startswith("@@ ")), len(lines))
    return [line for line in lines[first_hunk:] if line.startswith(("+", "-"))]


class Blame(NamedTuple):
    """How many of the lines each commit wrote, and every name that the file had then. "" is the work tree."""

    lines: Counter[str]
    names: set[str]


def _revisions_to_ignore(repository: Repository) -> list[str]:
    """People set blame.ignoreRevsFile for all their repositories, and git dies in one that lacks the file."""
    named = repository.setting("blame.ignorerevsfile").removeprefix(":(optional)")
    return ["--no-ignore-revs-file"] if named and not os.path.isfile(repository.path(os.path.expanduser(named))) else []


def blame(repository: Repository, path: str, lines: tuple[int, int] | None) -> Blame:
    repository.may_fetch = True
    span = ("-L", f"{lines[0]},{lines[1]}") if lines else ()
    revision = () if repository.has_work_tree else ("HEAD",)
    found = Blame(Counter(), {path})
    for line in repository.git(
        "blame", "--incremental", "-w", "-M", *_revisions_to_ignore(repository), *span, *revision, "--", path
    ).split("\n"):
        if group := re.fullmatch(r"([0-9a-f]{40,64}) \d+ \d+ (\d+)", line):
            found.lines[group[1] if group[1].strip("0") else ""] += int(group[2])
        elif line.startswith("filename "):
            found.names.add(_unquoted(line.removeprefix("filename ")))
    return found


def commits_touching(repository: Repository, tip: str, path: str) -> list[str]:
    """Newest first, through renames. This walks all of history, so only a command that was asked to may call it."""
    repository.may_fetch = True
    is_pattern = not os.path.lexists(repository.path(path)) and any(mark in path for mark in "*?[")
    follow = "--no-follow" if is_pattern or os.path.isdir(repository.path(path)) else "--follow"
    plain = ("--no-show-signature", "--no-color", "--format=%H", "--no-patch", "--no-merges", "--full-history")
    return repository.git(*["--no-literal-pathspecs"] * is_pattern, "log", *plain, follow, tip, "--", path).split()


def last_changed(repository: Repository, tip: str, path: str) -> int:
    """When a commit last changed a file; 0 if none has."""
    return int(repository.git("rev-list", "-1", "--timestamp", tip, "--", path).partition(" ")[0] or 0)


def commit_messages(repository: Repository, commits: Sequence[str]) -> Iterator[tuple[str, int, str]]:
    """Each commit with its time and message. No diff is computed, so this is quick for all of history."""
    plain = ("--no-walk=unsorted", "--stdin", "--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%ct%x00%B%x00")
    for start in range(0, len(commits), 10_000):
        fields = repository.git("rev-list", *plain, stdin="\n".join(commits[start : start + 10_000]) + "\n").split("\0")
        for commit, time, message in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            yield commit.strip(), int(time or 0), message
