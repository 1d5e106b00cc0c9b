"""Taking a session out of the index, and keeping it out."""

import os
from contextlib import suppress

from gitnotebook.git.repository import Repository
from gitnotebook.local.records import LocalRecords
from gitnotebook.transcripts import database
from gitnotebook.transcripts.searchable import SEARCH_COPY


def _mark(folder: str, session: str) -> str:
    """Return the path of the file that marks a session as forgotten. Being a file, it outlasts a damaged index."""
    return os.path.join(folder, f"forgotten-{session}")


def is_forgotten(folder: str, session: str) -> bool:
    return os.path.exists(_mark(folder, session))


def remember_again(folder: str, session: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_mark(folder, session))


def forget(repository: Repository, session: str) -> None:
    folder = database.existing_folder(repository) or database.private_folder(repository)
    with database.writing(folder) as index, database.transaction(index):
        own_files = "session = :key OR id IN (SELECT source FROM events WHERE session = :key)"
        index.execute(f"DELETE FROM sources WHERE {own_files}", {"key": session})
        index.execute("DELETE FROM events WHERE session = ?", (session,))
        index.execute("DELETE FROM sessions WHERE key = ?", (session,))
        database.touch_privately(_mark(folder, session))
    for name in (SEARCH_COPY, f"{database.FOLDER}/{database.DAMAGED_COPY}"):
        LocalRecords(repository, whole_clone=True).remove(name)
