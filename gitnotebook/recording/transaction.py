"""Writing to the notebook: one writer at a time, each file whole, and all of it undone on failure."""

import os
import stat
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from gitnotebook.checks.validation import INCOMPLETE_RULES, validate_content
from gitnotebook.errors import Finding, GitError, RefusedError
from gitnotebook.git import index
from gitnotebook.git.objects import Blob, ProgramReader
from gitnotebook.git.repository import Repository
from gitnotebook.history.position import head_position
from gitnotebook.history.uncommitted import Copies
from gitnotebook.notebook import layout
from gitnotebook.notebook.disk import write_atomically
from gitnotebook.notebook.ids import digest
from gitnotebook.notebook.local import LocalStore
from gitnotebook.notebook.sessions import current_identity
from gitnotebook.notebook.sources import MemorySource, not_a_file
from gitnotebook.notebook.store import work_tree_store

_LOCK_PATIENCE = 60


class Transaction:
    """What a writer sees and does while it holds the lock. `store` is the notebook as it was found."""

    def __init__(self, folder: str, session: str) -> None:
        self.repository = Repository(folder)
        self.store = work_tree_store(self.repository)
        self.position = head_position(self.repository, self.store.config, ProgramReader(self.repository))
        self.identity = current_identity(self.repository.author, session)
        self.copies = Copies(self.store.local)
        self.now = int(time.time())
        self.notices: list[str] = []
        self.staged: list[str] = []
        self.staging_failure = ""
        self.findings: list[Finding] = []
        self._files_before: dict[str, bytes | None] = {}
        self._index_before: dict[str, Blob | None] = {}

    def write(self, path: str, content: bytes, new_mode: int = 0o666) -> None:
        """Refuses content that the hook would refuse, except that a draft may be incomplete."""
        is_record = layout.is_handover(path) or layout.is_note(path)
        if layout.in_notebook(path):
            findings = validate_content(self.store, path, content)
            if errors := [found for found in findings if found.is_error and found.rule not in INCOMPLETE_RULES]:
                raise RefusedError("nothing was written, because the result would be invalid", findings=errors)
        location = self.location(path)
        before = None
        with suppress(FileNotFoundError), open(location, "rb") as file:
            before = file.read()
        if content != before:
            self._replace(location, content, new_mode)
            self._files_before.setdefault(path, before)
        if is_record and path not in self.position.committed_files:
            self.copies.keep(path, content)
        # The hook and the next boot then find the file parsed and validated.
        self.store.cache("findings").save()
        if layout.is_handover(path):
            for cache in ("few", "handovers"):
                self.store.of(MemorySource({path: content})).read_handovers([path], cache)

    def write_shared(self, path: str, content: bytes, new_mode: int = 0o666) -> None:
        """For another tool's file. It is not staged if that would take along what is ignored, untracked or unstaged."""
        was_loose = any(entry.unstaged != " " for entry in index.status(self.repository, "all", under=path))
        self.write(path, content, new_mode)
        if not was_loose and not index.is_ignored(self.repository, path):
            self.stage([path])

    def replace_or_remove(self, path: str, content: bytes | None) -> None:
        """For a file outside the records. The change is staged if git tracks the file."""
        if content is None:
            with open(self.location(path), "rb") as file:
                self._files_before.setdefault(path, file.read())
            os.unlink(self.location(path))
            with suppress(OSError):
                os.removedirs(os.path.dirname(self.location(path)))
        else:
            self.write(path, content)
        if index.staged_files(self.repository, path):
            self.stage([path])

    @property
    def written(self) -> list[str]:
        return list(self._files_before)

    def stage(self, paths: Sequence[str]) -> bool:
        """A failure is only noted: the record is safe on disk, and `.git` may be read-only by design."""
        before = index.staged_files(self.repository, *paths)
        try:
            index.stage(self.repository, paths)
        except GitError as error:
            cause = error.problem.partition("\n")[0].removeprefix("fatal: ").rstrip(".")
            self.staging_failure = cause if self.repository.is_writable else "the git directory is read-only"
            return False
        for path in paths:
            self._index_before.setdefault(path, before.get(path))
        self.staged += paths
        return True

    def undo(self) -> None:
        for path, before in self._files_before.items():
            if before is None:
                with suppress(FileNotFoundError):
                    os.unlink(self.repository.path(path))
                self.copies.forget(path)
            else:
                self._replace(self.repository.path(path), before)
                if self.copies.read(path) is not None:
                    self.copies.keep(path, before)
        with suppress(GitError):
            index.put_back(self.repository, self._index_before)
        self._files_before, self._index_before, self.staged = {}, {}, []

    def location(self, path: str) -> str:
        """Where a path is on disk. Refuses one that goes through a link, which could lead out of the repository."""
        parts = path.split("/")
        for partial in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
            if os.path.islink(self.repository.path(partial)):
                raise RefusedError(f"cannot write {path}", findings=[not_a_file(partial)])
        return self.repository.path(path)

    @staticmethod
    def _replace(location: str, content: bytes, new_mode: int = 0o666) -> None:
        mode = stat.S_IMODE(os.stat(location).st_mode) if os.path.exists(location) else new_mode
        write_atomically(location, content, mode)


@contextmanager
def writing(repository: Repository, session: str = "", needs_notebook: bool = True) -> Iterator[Transaction]:
    repository.require_work_tree()
    with _lock(repository):
        # Another writer may have changed anything while we waited, so nothing read before the lock is used.
        transaction = Transaction(repository.start_folder, session)
        if needs_notebook:
            transaction.store.require()
        try:
            yield transaction
        except BaseException:
            transaction.undo()
            raise


def _lock(repository: Repository) -> AbstractContextManager[object]:
    from filelock import FileLock, Timeout

    try:
        folder = LocalStore(repository).writable_folder or tempfile.gettempdir()
        return FileLock(os.path.join(folder, f"quaderno-{digest(repository.root, 16)}.lock")).acquire(_LOCK_PATIENCE)
    except Timeout:
        fix = "Let it finish, or close its editor, and try again."
        raise RefusedError(f"another git quaderno has held the notebook for {_LOCK_PATIENCE} seconds", fix) from None
    except OSError:
        return nullcontext()  # nowhere to keep a lock; each write is still atomic
