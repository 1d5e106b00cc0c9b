"""The local index: each kind's shelf, brought up to date whenever it is opened."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

from gitnotebook.git.content import commit_messages
from gitnotebook.history.position import Position
from gitnotebook.local.records import LocalRecords
from gitnotebook.model.ids import digest
from gitnotebook.search.documents import FROM_NOTEBOOK, Document, commit_document
from gitnotebook.search.saved import read_saved, save
from gitnotebook.search.shelf import Shelf
from gitnotebook.store.store import Store
from gitnotebook.transcripts.searchable import SEARCH_COPY, episodes_of, session_versions

_Stock = tuple[Collection[str], Callable[[list[str]], Iterable[tuple[str, Document]]]]


class Index:
    def __init__(self, store: Store, position: Position) -> None:
        self._store = store
        self._position = position

    def shelf(self, kind: str) -> Shelf:
        local, name = self._store.local, f"cache/search-{kind}"
        if kind == "commit":
            stamp, stock = self._history_stamp(), self._commits
        elif kind == "transcript":
            local, name = LocalRecords(self._store.repository, whole_clone=True), SEARCH_COPY
            versions = session_versions(self._store.repository)
            if not versions:
                return Shelf()
            stamp, stock = digest(repr(versions), 24), lambda: self._episodes(versions)
        else:
            stamp, stock = self._notebook_stamp, lambda: self._records(kind)
        shelf = Shelf(read_saved(local, name))
        if shelf.stamp != stamp:
            shelf.restock(stamp, *stock())
            save(local, name, shelf.serialize(), private=kind == "transcript")
        return shelf

    @cached_property
    def _notebook_stamp(self) -> str:
        return digest(ascii(self._store.files.versions(self._store.source.paths)), 24)

    def _records(self, kind: str) -> _Stock:
        documents = {digest(ascii(document), 24): document for document in FROM_NOTEBOOK[kind](self._store)}
        return documents, lambda new: ((source, documents[source]) for source in new)

    def _episodes(self, versions: dict[str, str]) -> _Stock:
        sessions = {f"{key} {version}": key for key, version in versions.items()}

        def read(new: list[str]) -> Iterator[tuple[str, Document]]:
            for source in new:
                for reference, title, body, time, paths in episodes_of(self._store.repository, sessions[source]):
                    yield source, Document("transcript", reference, reference, title, body, time, paths=paths)

        return sessions, read

    def _history_stamp(self) -> str:
        # A shallow clone can gain history while HEAD stays where it is.
        tip, repository = self._position.tip, self._store.repository
        return f"{tip} {repository.git('rev-list', '--count', tip) if tip and repository.is_shallow else ''}"

    def _commits(self) -> _Stock:
        tip, repository = self._position.tip, self._store.repository

        def read(new: list[str]) -> Iterator[tuple[str, Document]]:
            for commit, time, message in commit_messages(repository, new):
                yield commit, commit_document(commit, time, message)

        return repository.git("rev-list", tip, "--").split() if tip else [], read
