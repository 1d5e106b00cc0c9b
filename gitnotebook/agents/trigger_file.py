"""The lessons and their triggers, kept for the hook that runs before every tool call. Keep its imports light.

It follows the index's rule of freshness, but is a file apart because SQLite would double that hook's cost.
"""

import json
import os
import zlib

from gitnotebook.local.disk import local_folders
from gitnotebook.local.sealed import read_sealed, seal, write_local
from gitnotebook.model.layout import ARCHIVE, CONFIG, RECORD_FOLDERS
from gitnotebook.store.freshness import code_version, is_settled, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _sources(root: str, git_dir: str) -> dict[str, os.stat_result]:
    """List the files that the lessons come from. HEAD is among them, since a draft counts only on its own branch."""
    details = {path: os.lstat(path) for path in (os.path.join(git_dir, "HEAD"), os.path.join(root, CONFIG))}
    for name in (*RECORD_FOLDERS, ARCHIVE):
        folder = os.path.join(root, name)
        if os.path.isdir(folder) and not os.path.islink(folder):
            details |= {entry.path: entry.stat(follow_symlinks=False) for entry in os.scandir(folder)}
    return details


def _checksum(path: str) -> int:
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return 0
    checksum = 0
    with open(path, "rb") as file:
        while piece := file.read(1 << 20):
            checksum = zlib.crc32(piece, checksum)
    return checksum


def read_lessons(root: str, git_dir: str) -> "list[dict[str, Any]]":
    top, sources = local_folders(git_dir)[-1], _sources(root, git_dir)
    path = os.path.join(top, "cache", "lessons")
    key = code_version() + os.fsencode("".join(f"{name} {stamp_of(details)}" for name, details in sources.items()))
    # A stamp cannot vouch yet for a file that has just changed, so the content of such a file is compared.
    unsettled = {name: _checksum(name) for name, details in sources.items() if not is_settled(details)}
    unsettled_then, lessons = json.loads(read_sealed(path, key) or "[{}, null]")
    if lessons is None or any(_checksum(name) != checksum for name, checksum in unsettled_then.items()):
        from gitnotebook.agents.lesson_list import depends_only_on_files, list_lessons, open_notebook

        store = open_notebook(root)
        lessons = list_lessons(store)
        if not depends_only_on_files(store):
            return lessons
    elif unsettled == unsettled_then:
        return list(lessons)
    from contextlib import suppress

    with suppress(OSError):
        write_local(top, path, seal(json.dumps([unsettled, lessons]).encode(), key))
    return list(lessons)
