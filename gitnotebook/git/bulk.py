"""Reading objects in bulk through pygit2, with the git program for whatever pygit2 cannot read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from gitnotebook.git.objects import Blob, Change, Commit, ProgramReader, Reader
from gitnotebook.git.repository import Repository

if TYPE_CHECKING:
    import pygit2

_Answer = TypeVar("_Answer")


def bulk_reader(repository: Repository) -> Reader:
    # pygit2 silently ignores replace refs and grafts, and would show another history than git.
    if repository.is_grafted:
        return ProgramReader(repository)
    try:
        return LibraryReader(repository)
    except Exception:  # SHA-256, reftable, or an import that finds no certificate store: all raise their own types
        return ProgramReader(repository)


class LibraryReader:
    def __init__(self, repository: Repository) -> None:
        import pygit2

        self._library = pygit2.Repository(repository.git_dir)
        self._failures = (pygit2.GitError, LookupError, ValueError, RecursionError)
        self._program = ProgramReader(repository)
        self._is_shallow = repository.is_shallow

    def _either(self, library: Callable[[], _Answer], program: Callable[[], _Answer]) -> _Answer:
        try:
            return library()
        except self._failures:
            return program()

    def tree(self, commit: str, folder: str) -> dict[str, Blob]:
        def read() -> dict[str, Blob]:
            root = self._tree_of(commit)
            return dict(_files(root[folder], folder)) if folder in root else {}

        return self._either(read, lambda: self._program.tree(commit, folder))

    def blobs(self, ids: Iterable[str], limit: int) -> dict[str, bytes]:
        wanted = set(ids)

        def read() -> dict[str, bytes]:
            # pygit2 can only load a blob whole.
            large = {blob for blob in wanted if self._library.odb.read_header(blob)[1] > limit}
            return {blob: self._library[blob].read_raw() for blob in wanted - large} | self._program.blobs(large, limit)

        return self._either(read, lambda: self._program.blobs(wanted, limit))

    def commits(self, tip: str, limit: int, skip: int = 0) -> list[Commit]:
        # The default order is lazy; every other one reads all of history first.
        return self._either(
            lambda: [self._commit(commit) for commit in islice(self._library.walk(tip), skip, skip + limit)],
            lambda: self._program.commits(tip, limit, skip),
        )

    def between(self, tip: str, excluded: Sequence[str]) -> list[Commit]:
        return self._either(
            lambda: [self._commit(commit) for commit in self._walk(tip, excluded)],
            lambda: self._program.between(tip, excluded),
        )

    def count(self, tip: str, excluded: Sequence[str]) -> int:
        return self._either(
            lambda: sum(1 for _ in self._walk(tip, excluded)), lambda: self._program.count(tip, excluded)
        )

    def _walk(self, tip: str, excluded: Sequence[str]) -> "pygit2.Walker":
        walker = self._library.walk(tip)
        for commit in excluded:
            walker.hide(commit)
        return walker

    def changes_since_fork(self, base: str, tip: str) -> list[Change]:
        def read() -> list[Change]:
            fork = self._library.merge_base(base, tip)
            return _changes(self._tree_of(str(fork)).diff_to_tree(self._tree_of(tip))) if fork else []

        return self._either(read, lambda: self._program.changes_since_fork(base, tip))

    def _tree_of(self, commit: str) -> "pygit2.Tree":
        import pygit2

        return self._library[commit].peel(pygit2.Tree)

    def _commit(self, commit: "pygit2.Commit") -> Commit:
        parents = tuple(map(str, commit.parent_ids))
        changes = []
        if len(parents) == 1:
            changes = _changes(commit.parents[0].tree.diff_to_tree(commit.tree))
        elif not parents and not self._is_shallow:
            changes = _changes(commit.tree.diff_to_tree(swap=True))
        name, email = commit.author.name, commit.author.email
        return Commit(str(commit.id), parents, commit.commit_time, name, email, commit.message, tuple(changes))


def _files(entry: "pygit2.Object", path: str) -> Iterator[tuple[str, Blob]]:
    import pygit2

    if isinstance(entry, pygit2.Tree):
        for child in entry:
            yield from _files(child, f"{path}/{child.name}")
    else:
        yield path, Blob(f"{entry.filemode:06o}", str(entry.id))


def _changes(diff: "pygit2.Diff") -> list[Change]:
    def blob(file: "pygit2.DiffFile") -> Blob:
        return Blob(f"{file.mode:06o}", str(file.id))

    return [
        Change(delta.new_file.path, delta.status_char(), blob(delta.old_file), blob(delta.new_file))
        for delta in diff.deltas
    ]
