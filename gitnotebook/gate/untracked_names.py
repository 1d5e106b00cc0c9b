"""Find the files that a handover names in the tool's own sections, though no commit would hold them."""

import re
from collections.abc import Collection

from gitnotebook.git.content import DELETED, committed_blobs
from gitnotebook.git.repository import Repository
from gitnotebook.model.handover import Handover


def listed_file(line: str) -> str:
    """Return the path in a row that the tool wrote under Files. A deleted file's row gives an empty string."""
    row = re.fullmatch(r"- (`+) ?(.+?) ?\1: (?!deleted)\w+, (?:passed|failed|stale|never run)", line)
    return row[2] if row else ""


def untracked_names(repository: Repository, handover: Handover, base: str, changed: Collection[str]) -> list[str]:
    """Return the files that the handover names, and that neither the commit nor `base` holds.

    That happens when a file is unstaged after the handover is written. `changed` is what the commit changes in `base`.
    """
    names = {path for run in handover.runs for path, blob in run.files.items() if blob != DELETED}
    for section in handover.sections:
        if section.key == "files":
            names.update(filter(None, map(listed_file, section.text.split("\n"))))
    others = sorted(names.difference(changed))
    committed = committed_blobs(repository, base, others) if others and base else {}
    return [path for path in others if committed.get(path, DELETED) == DELETED]
