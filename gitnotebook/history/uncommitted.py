"""Records that are not committed yet: the drafts, and the local copies that outlive `git reset --hard`."""

from collections.abc import Collection
from typing import NamedTuple

from gitnotebook.git.objects import ProgramReader
from gitnotebook.history.position import Position
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.layout import FOLDER, HANDOVERS, MAX_BYTES, NOTES
from gitnotebook.notebook.local import LocalStore
from gitnotebook.notebook.store import Store

_MOST_COMMITS = 300
_BRINGING_FILES_IN = ("MERGE_HEAD", "MERGE_MSG", "SQUASH_MSG", "rebase-merge", "rebase-apply")


class Copies:
    """A copy of each handover and note that a writer wrote, kept until the file is seen in a commit."""

    def __init__(self, local: LocalStore) -> None:
        self._local = local

    @property
    def paths(self) -> list[str]:
        return [f"{folder}/{name}" for folder in (HANDOVERS, NOTES) for name in self._local.names(self._name(folder))]

    def read(self, path: str) -> bytes | None:
        return self._local.read_sealed(self._name(path))

    def keep(self, path: str, content: bytes) -> None:
        self._local.write_sealed(self._name(path), content, durable=True)

    def forget(self, path: str) -> None:
        self._local.remove(self._name(path))

    @staticmethod
    def _name(path: str) -> str:
        return "copies" + path.removeprefix(FOLDER)


def _on_some_branch(store: Store, paths: Collection[str]) -> set[str]:
    head = [store.repository.head] if store.repository.head else []
    commits = ProgramReader(store.repository).touching(FOLDER, _MOST_COMMITS, "--branches", "--remotes", *head)
    return {change.path for commit in commits for change in commit.changes if change.path in paths}


def drafts(store: Store, position: Position) -> list[Handover]:
    """The handovers in the work tree that no commit holds, oldest first. An imported one is nobody's to add to."""
    paths = set(store.ledger.files) - position.committed_files
    new = store.ledger.fetch(store.ledger.outlines_at(paths))
    new = [file for file in new if not file.field("imported")]
    # A merge, a cherry-pick or a checkout of one file brings handovers that HEAD lacks, and they are not drafts.
    written_here = [] if store.repository.has_marker(*_BRINGING_FILES_IN) else Copies(store.local).paths
    doubtful = {file.path for file in new}.difference(written_here)
    committed = _on_some_branch(store, doubtful) if doubtful else set()
    return [file for file in new if file.path not in committed]


class Vanished(NamedTuple):
    path: str
    is_stashed: bool


def vanished(store: Store, position: Position) -> list[Vanished]:
    """The records that left the work tree without being committed. Copies of those that were committed are dropped."""
    copies = Copies(store.local)
    kept = set(copies.paths)
    committed = kept & position.committed_files if kept else set()
    absent = kept.difference(committed, store.source.paths)
    if absent:
        committed |= kept & store.ledger.archived
    missing = {path for path in absent - committed if copies.read(path) is not None}
    committed |= _on_some_branch(store, missing) if missing else set()
    missing -= committed
    stashed: set[str] = set()
    if missing:
        # Only a reflog still knows an amended or deleted commit, and it may hold an earlier version of the file.
        reader = ProgramReader(store.repository)
        commits = reader.touching(FOLDER, _MOST_COMMITS, "--reflog")
        versions = [(commit, change) for commit in commits for change in commit.changes if change.path in missing]
        contents = reader.blobs((change.new.id for _, change in versions if change.status != "D"), MAX_BYTES)
        for commit, change in versions:
            if contents.get(change.new.id, b"").splitlines() == (copies.read(change.path) or b"").splitlines():
                is_stash = commit.subject.startswith(("index on ", "untracked files on "))
                (stashed if is_stash else committed).add(change.path)
    for path in committed:
        copies.forget(path)
    return [Vanished(path, path in stashed) for path in sorted(missing - committed)]
