"""One writer at a time in each checkout."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from gitnotebook.errors import RefusedError
from gitnotebook.git.repository import Repository
from gitnotebook.model.ids import random_id

# Names the folder that the hooks of a commit lock in place of the git directory, which the commit holds.
LOAN_VARIABLE = "QUADERNO_LENT_LOCK"
_LOAN = "quaderno-commit-"
_PATIENCE = 60


def _is_taken(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # on a file system with no locks, each write is still atomic
    return False


@contextmanager
def _first_free(folders: list[str]) -> Iterator[str]:
    """Lock whichever of the folders is free first. One that has been removed no longer counts."""
    with ExitStack() as opened:
        descriptors = {}
        for folder in folders:
            with suppress(FileNotFoundError):
                descriptors[folder] = os.open(folder, os.O_RDONLY)
                opened.callback(os.close, descriptors[folder])
        deadline = time.monotonic() + _PATIENCE
        while True:
            for folder, descriptor in descriptors.items():
                if not _is_taken(descriptor) and os.path.isdir(folder):
                    yield folder
                    return
            if time.monotonic() > deadline:
                fix = "Let it finish, or close its editor, and try again."
                raise RefusedError(f"another git quaderno has held the notebook for {_PATIENCE} seconds", fix)
            time.sleep(0.02)


@contextmanager
def notebook_lock(repository: Repository) -> Iterator[None]:
    """The lock is on the git directory itself. With a lock file, writers that can write in different places, such as
    an agent's sandboxed shell and its MCP server, would each take their own."""
    loan = os.environ.get(LOAN_VARIABLE, "")
    lent = [loan] if os.path.dirname(loan) == repository.git_dir else []
    with _first_free([repository.git_dir, *lent]) as locked:
        if locked == repository.git_dir:
            _remove_loans_of_killed_commits(repository)
        yield


@contextmanager
def lending_lock(repository: Repository) -> Iterator[str]:
    """While git commits, its hooks may write to the notebook, one at a time. Nobody else may.

    The folder is theirs to lock, and can hold other files for as long.
    """
    folder = os.path.join(repository.git_dir, _LOAN + random_id())
    os.mkdir(folder)
    try:
        yield folder
    finally:
        with suppress(RefusedError), _first_free([folder]):
            _remove(folder)


def _remove_loans_of_killed_commits(repository: Repository) -> None:
    for name in os.listdir(repository.git_dir):
        if name.startswith(_LOAN):
            _remove(os.path.join(repository.git_dir, name))


def _remove(folder: str) -> None:
    with suppress(OSError):
        for name in os.listdir(folder):
            os.unlink(os.path.join(folder, name))
        os.rmdir(folder)
