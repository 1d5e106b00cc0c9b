"""Open the cached word tables (full-text indexes) that a `Corpus` searches, one for each kind of record.

Each table is brought up to date whenever it is opened. Its stamp names the version of what it was filled from. A
source is one version of what some records came from, such as a handover. A corpus is all that a checkout can recall.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from gitnotebook.git.content import commit_messages
from gitnotebook.git.repository import Repository
from gitnotebook.history.reverts import standing_reverts
from gitnotebook.local.records import LocalRecords
from gitnotebook.model.handover import Card, Handover
from gitnotebook.model.ids import digest
from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.progress import tracked, working
from gitnotebook.recall import reading
from gitnotebook.recall.record import Record
from gitnotebook.recall.saved import Contents, as_contents, saved_table
from gitnotebook.recall.word_table import WordTable
from gitnotebook.store.threads import Thread, keys_in, name_of_thread
from gitnotebook.transcripts.index_files import SEARCH_COPY

_PROGRESS_LABEL = "Indexing for search"
_SECTIONS = ("constraints", "decisions", "pending")
_HANDOVERS_AT_A_TIME = 250
# `recent` has this many items of each section, and the problems of this many handovers.
_NEWEST = 100


def episode_table(repository: Repository) -> WordTable:
    """Open the table of the indexed transcripts' episodes, which all the worktrees share."""
    from gitnotebook.transcripts.searchable import episodes_of, session_versions

    sessions = {f"{key} {version}": key for key, version in session_versions(repository).items()}
    if not sessions:
        return WordTable()

    def read(new: list[str]) -> Iterator[tuple[str, Record]]:
        for source in tracked(_PROGRESS_LABEL, new):
            for reference, title, body, time, paths in episodes_of(repository, sessions[source]):
                yield (
                    source,
                    Record(
                        kind="transcript",
                        id=reference,
                        reference=reference,
                        title=title,
                        body=body,
                        time=time,
                        paths=paths,
                    ),
                )

    local, stamp = LocalRecords.of(repository.common_dir), digest(repr(list(sessions)), length=24)
    return saved_table(local, SEARCH_COPY, stamp, lambda: (sessions, read), private=True)


class Tables:
    """The word tables of one corpus.

    With `most_to_index`, opening a table reads at most that many new handovers or items, so it may stay incomplete.
    """

    def __init__(self, elsewhere: Elsewhere, tip: str, most_to_index: int | None) -> None:
        self._elsewhere = elsewhere
        self._store = elsewhere.store
        self._tip = tip
        self._most_to_index = most_to_index

    @cached_property
    def standing(self) -> list[WordTable]:
        """Open the tables of what can advise a task: active notes, standing items, and problems."""
        store, local = self._store, self._store.local
        return [
            self._notes,
            saved_table(local, "cache/advice-items", store.handover_log.version, self._items, self._most_to_index),
            saved_table(
                local, "cache/advice-problems", store.handover_log.version, self._problems, self._most_to_index
            ),
            self._reverts(),
            *self._of_other_places("cache/advice-elsewhere", reading.lessons_elsewhere),
        ]

    @cached_property
    def recent(self) -> list[WordTable]:
        """Open tables like `standing` with only the newest items and problems, so that `boot` reads little history."""
        items = []
        for section in _SECTIONS:
            for item in islice(self._store.state.newest_first(section), _NEWEST):
                items.append(reading.item_record(item.kind, item))
        problems = []
        for file in self._store.handover_log.newest_where(lambda card: card.has_problems, _NEWEST):
            problems += reading.problem_records(file)
        return [
            self._notes,
            WordTable.from_records(items),
            WordTable.from_records(problems),
            *self._of_other_places("cache/advice-elsewhere", reading.lessons_elsewhere),
        ]

    def searchable(self, kinds: list[str]) -> list[WordTable]:
        """Open the tables that `search` uses for some kinds. They include retired, replaced and closed records."""
        if kinds == ["transcript"]:
            return [episode_table(self._store.repository)]
        return [
            *map(self._of_kind, kinds),
            *self._of_other_places("cache/search-elsewhere", reading.searchable_elsewhere),
        ]

    def _of_other_places(self, name: str, read: Callable[[Elsewhere], Iterator[Record]]) -> list[WordTable]:
        """Open the one table of other branches' and notebooks' records. The list is empty if there is no such place."""
        version = self._elsewhere.version
        if not version:
            return []
        return [saved_table(self._store.local, name, version, lambda: as_contents(read(self._elsewhere)), private=True)]

    def _of_kind(self, kind: str) -> WordTable:
        if kind == "transcript":
            return episode_table(self._store.repository)
        local, name = self._store.local, f"cache/search-{kind}"
        if kind == "commit":
            return saved_table(local, name, self._history_stamp(), self._commits)
        return saved_table(local, name, self._notebook_stamp, lambda: self._in_notebook(kind))

    def _in_notebook(self, kind: str) -> Contents:
        """Return the contents of the search table of a kind that comes from the notebook's files."""
        store = self._store
        match kind:
            case "note":
                return as_contents(reading.note_record(store.notes, note) for note in store.notes)
            case "manual":
                return as_contents(reading.manual_records(store.manual))
            case "handover":
                return self._from_handovers(store.handover_log.cards, lambda file: [reading.handover_record(file)])
        return self._every_item(kind)

    def _every_item(self, kind: str) -> Contents:
        """Return the contents of the table of decisions, or of other items, whether open or closed.

        Each version of a thread is a source, so that a new handover costs only the items that it mentions.
        """

        def read(new: list[str]) -> Iterator[tuple[str, Record]]:
            source_by_key: dict[str, str] = {}
            for source in new:
                source_by_key |= dict.fromkeys(keys_in(self._threads[source]), source)
            with working(_PROGRESS_LABEL):
                # Several keys may lead to one item, and the digest of a text leads to none.
                items = dict.fromkeys(filter(None, self._store.state.with_ids(list(source_by_key))))
                for record in map(reading.searchable_item, items):
                    if record.kind == kind:
                        yield source_by_key[record.id], record

        return self._threads, read

    @cached_property
    def _threads(self) -> dict[str, Thread]:
        """Map a name for the present version of each thread to that thread."""
        handover_log = self._store.handover_log
        return {
            f"{name_of_thread(thread)} {handover_log.version_of_thread(thread)}": thread
            for thread in handover_log.catalogue.threads
        }

    @cached_property
    def _notebook_stamp(self) -> str:
        return digest(ascii(self._store.files.versions(self._store.source.paths)), length=24)

    @cached_property
    def _notes(self) -> WordTable:
        def contents() -> Contents:
            notes = self._store.notes
            return as_contents(reading.note_record(notes, note) for note in notes.active)

        return saved_table(
            self._store.local, "cache/advice-notes", digest(ascii(self._store.note_versions), length=24), contents
        )

    def _items(self) -> Contents:
        """Return the contents of the table of standing items. Each version of an item is a source."""
        versions = self._store.handover_log.item_versions(_SECTIONS)
        ids = {f"{item_id} {version}": item_id for item_id, version in versions.items()}

        def read(new: list[str]) -> Iterator[tuple[str, Record]]:
            items = self._store.state.with_ids([ids[source] for source in new])
            for source, item in zip(new, items, strict=True):
                if item and item.status in _SECTIONS:
                    yield source, reading.item_record(item.status, item)

        return ids, read

    def _problems(self) -> Contents:
        """Return the contents of the table of problems, newest first."""
        cards = [card for card in reversed(self._store.handover_log.cards) if card.has_problems]
        return self._from_handovers(cards, reading.problem_records)

    def _from_handovers(self, wanted: list[Card], records_in: Callable[[Handover], list[Record]]) -> Contents:
        """Return the contents of a table in which each version of a handover is a source."""
        handover_log = self._store.handover_log
        cards = {handover_log.versioned_paths[card.path]: card for card in wanted}

        def read(new: list[str]) -> Iterator[tuple[str, Record]]:
            for start in tracked(_PROGRESS_LABEL, range(0, len(new), _HANDOVERS_AT_A_TIME)):
                sources = {cards[source].path: source for source in new[start : start + _HANDOVERS_AT_A_TIME]}
                for file in handover_log.fetch(cards[source] for source in sources.values()):
                    for record in records_in(file):
                        yield sources[file.path], record

        return cards, read

    def _reverts(self) -> WordTable:
        """Open the table of the reverts that still stand, each as a problem."""
        tip = self._tip or self._store.repository.head

        def contents() -> Contents:
            return as_contents(map(reading.revert_record, standing_reverts(self._store, tip)))

        return saved_table(self._store.local, "cache/advice-reverts", tip, contents)

    def _history_stamp(self) -> str:
        # A shallow clone can gain history while HEAD stays where it is.
        tip, repository = self._tip, self._store.repository
        depth = repository.git("rev-list", "--count", tip) if tip and repository.is_shallow else ""
        return f"{tip} {depth}"

    def _commits(self) -> Contents:
        """Return the contents of the table of commit messages. Each commit is a source."""
        tip, repository = self._tip, self._store.repository

        def read(new: list[str]) -> Iterator[tuple[str, Record]]:
            with working(_PROGRESS_LABEL):
                for commit, time, message in commit_messages(repository, new):
                    yield commit, reading.commit_record(commit, time, message)

        commits = repository.git("rev-list", tip, "--").split() if tip else []
        return commits, read
