"""One writer at a time in each checkout."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gitnotebook.errors import RefusedError
from gitnotebook.git.repository import Repository

_PATIENCE = 60


def _is_taken(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # on a file system with no locks, each write is still atomic
    return False


@contextmanager
def notebook_lock(repository: Repository) -> Iterator[None]:
    """The lock is on the git directory itself. With a lock file, writers that can write in different places, such as
    an agent's sandboxed shell and its MCP server, would each take their own."""
    descriptor = os.open(repository.git_dir, os.O_RDONLY)
    try:
        deadline = time.monotonic() + _PATIENCE
        while _is_taken(descriptor):
            if time.monotonic() > deadline:
                fix = "Let it finish, or close its editor, and try again."
                raise RefusedError(f"another git quaderno has held the notebook for {_PATIENCE} seconds", fix)
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)
