"""Answer questions about all of a notebook's handovers, archived or not: the newest, sessions, test runs, the state.

The answers come from the catalogue, a summary with a card (date, author, session, branch) for each handover. Short
answers are cached in the index (SQLite), so most commands need not even load the catalogue. Callers get this as
`Store.handover_log`. A pack is an archive file of old handovers, and the snapshot is a catalogue committed with them.
"""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, dropwhile, islice, takewhile
from typing import Any, NamedTuple

from gitnotebook.errors import Finding
from gitnotebook.model.handover import Card, Handover, Run, in_order
from gitnotebook.model.ids import random_id
from gitnotebook.model.plan import Plan, Step, plan_containing
from gitnotebook.model.session import Session, group_cards
from gitnotebook.model.state import ProjectState
from gitnotebook.store.catalogue import BLOB_PREFIX, Catalogue
from gitnotebook.store.handover_files import HandoverFiles
from gitnotebook.store.index import Index
from gitnotebook.store.lazy_state import LazyState
from gitnotebook.store.threads import Thread, id_in, keys_in

# The overview (`_LogOverview`) holds the cards of this many handovers, and of this many sessions.
_NEWEST_HANDOVERS = 100
_LAST_SESSIONS = 5
# With more packed handovers than this, a missing snapshot makes a fresh clone slow.
_SLOW_TO_PARSE = 600
# A failure is looked for in only this many of the handovers that have runs.
_NEWEST_WITH_RUNS = 200


def _cards(plain: Iterable[Sequence[Any]]) -> list[Card]:
    return list(map(Card._make, plain))


def _runs_in(handovers: Iterable[Handover]) -> list[Run]:
    return list(chain.from_iterable(file.runs for file in handovers))


class _LogOverview(NamedTuple):
    """What nearly every command asks, cached as one row of the index. The cards are plain lists, as JSON gives them."""

    total: int
    newest_cards: Sequence[Sequence[Any]]
    last_sessions: Sequence[Sequence[Sequence[Any]]]
    misses_snapshot: bool
    has_runs: bool
    # The loose handovers with findings, and all unreadable ones. Each has its pack, or an empty string.
    flawed: dict[str, str]


class HandoverLog:
    """All the handovers of one store. `file_paths` has those that are loose files, and not archived."""

    def __init__(self, handover_files: HandoverFiles, index: Index) -> None:
        self.handover_files = handover_files
        self.archive = handover_files.archive
        self.file_paths = handover_files.paths
        self._index = index

    @cached_property
    def version(self) -> str:
        """Return a short token for exactly these handovers, for use in cache keys. Any change gives a new one."""
        # The token is random, and is cached under the long list of versions that it stands for.
        versions = self.archive.version, self.handover_files.versions
        return str(self._index.remember("names of versions", versions, lambda: random_id(length=20)))

    def remember(self, kind: str, inputs: object, compute: Callable[[], object]) -> Any:
        """Return a cached result that depends only on the handovers and on the inputs, computing it if need be."""
        return self._index.remember(kind, (self.version, inputs), compute)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.handover_files.catalogue()

    @cached_property
    def _overview(self) -> _LogOverview:
        return _LogOverview._make(self.remember("overview", inputs=(), compute=self._compute_overview))

    def _compute_overview(self) -> _LogOverview:
        packed_count = len(self.cards) - len(self.file_paths)
        loose_with_findings = {card.path: "" for card in self.cards if card.has_findings and not card.pack}
        return _LogOverview(
            total=len(self.cards),
            newest_cards=self.cards[-_NEWEST_HANDOVERS:],
            last_sessions=self.session_groups[-_LAST_SESSIONS:],
            misses_snapshot=packed_count > _SLOW_TO_PARSE and not self.archive.snapshot,
            has_runs=bool(self.catalogue.tested),
            flawed=loose_with_findings | self.catalogue.unreadable,
        )

    # Which handovers there are

    @property
    def total(self) -> int:
        return self._overview.total

    @property
    def cards(self) -> list[Card]:
        """List every handover's card, oldest first."""
        return self.catalogue.cards

    @cached_property
    def _newest(self) -> list[Card]:
        return _cards(self._overview.newest_cards)

    def newest_first(self) -> Iterator[Card]:
        """Yield every card, newest first. The catalogue is loaded only if the caller goes past the overview's."""
        yield from reversed(self._newest)
        if self.total > len(self._newest):
            yield from reversed(self.cards[: -len(self._newest)])

    def ahead_of(self, now: float) -> list[Card]:
        """List, oldest first, those whose `started` is so late that one written now might sort before them."""
        return list(takewhile(lambda card: card.is_ahead(now), self.newest_first()))[::-1]

    def newest_before(self, now: float) -> Card | None:
        """Find the newest handover whose `written` is not in the future."""
        return next((card for card in self.newest_first() if not card.is_from_the_future(now)), None)

    def cards_at(self, paths: Collection[str]) -> list[Card]:
        """List the cards of the readable handovers among some paths, oldest first."""
        if not paths:
            return []
        among_newest = [card for card in self._newest if card.path in paths]
        if len(among_newest) == len(paths):
            return among_newest
        return [card for card in self.cards if card.path in paths]

    @cached_property
    def archived(self) -> set[str]:
        """Return the paths of the packed handovers, except those that a loose file of the same name hides."""
        return set(self.archive.paths).difference(self.file_paths)

    @property
    def misses_snapshot(self) -> bool:
        """Return True if the archive has no usable snapshot, and a fresh clone must parse many handovers."""
        return self._overview.misses_snapshot

    def version_of(self, card: Card) -> str:
        """Return a text that changes whenever the handover does."""
        return self.archive.version.get(card.pack, "") if card.pack else self.handover_files.versions[card.path]

    def item_versions(self, sections: Iterable[str]) -> dict[str, int]:
        """Map the ids of some sections' items, newest first, to numbers that change whenever an item may have."""
        checksums: dict[str, int] = {}
        for section in sections:
            for row in reversed(self.catalogue.sections[section]):
                checksums[id_in(row)] = 0
        for thread in self.catalogue.threads:
            if item_ids := checksums.keys() & keys_in(thread):
                checksums |= dict.fromkeys(item_ids, self.version_of_thread(thread))
        return checksums

    def version_of_thread(self, thread: Thread) -> int:
        """Return a checksum of the versions of a thread's handovers. A thread is the entries linked by id or text."""
        _, paths = thread
        return zlib.crc32(ascii([self.versioned_paths[path] for path in paths]).encode())

    @cached_property
    def versioned_paths(self) -> dict[str, str]:
        """Map each handover's path to a text that names both the handover and its version."""
        return {card.path: f"{card.path} {self.version_of(card)}" for card in self.cards}

    # Reading them

    def fetch(self, cards: Iterable[Card]) -> list[Handover]:
        """Read handovers, in the order given."""
        return self.handover_files.fetch(cards)

    @cached_property
    def all(self) -> list[Handover]:
        """Read every handover, oldest first. This is slow, and only for commands that are about all of history."""
        return in_order(self.handover_files.read(self.handover_files.pack_by_path()))

    def newest_where(self, is_wanted: Callable[[Card], bool], count: int = 1) -> list[Handover]:
        """Read the newest handovers of some kind, newest first."""
        return self.fetch(islice(filter(is_wanted, self.newest_first()), count))

    def with_ids(self, ids: Collection[str]) -> list[Handover]:
        return self.fetch(card for card in self.cards if card.id in ids) if ids else []

    def findings(self) -> list[Finding]:
        """List the problems in the archive and in the loose handovers.

        Reading the flawed ones also notes the unreadable ones in `Store.unreadable`.
        """
        flawed = self.handover_files.read(self._overview.flawed)
        findings = self.archive.findings()
        for file in flawed:
            findings += file.findings
        return findings

    # Sessions

    @cached_property
    def session_groups(self) -> list[list[Card]]:
        """List the cards of each session, in the order in which the sessions ended."""
        return group_cards(self.cards)

    def last_session_groups(self, count: int) -> list[list[Card]]:
        """List the cards of each of the last `count` sessions, oldest first."""
        groups = list(map(_cards, self._overview.last_sessions)) if count <= _LAST_SESSIONS else self.session_groups
        return groups[-count:]

    def session_groups_with(self, ids: Collection[str]) -> list[list[Card]]:
        """List the cards of each session that has one of these handovers."""
        if not ids:
            return []
        return [group for group in self.session_groups if any(card.id in ids for card in group)]

    def sessions(self, groups: Iterable[Sequence[Card]]) -> list[Session]:
        """Read the handovers of each group of cards. A group with none that can be read is left out."""
        groups = list(groups)
        files = {file.path: file for file in self.fetch(chain.from_iterable(groups))}
        sessions = []
        for group in groups:
            if handovers := [files[card.path] for card in group if card.path in files]:
                sessions.append(Session(handovers))
        return sessions

    def last_session(self, adding: Sequence[Handover] = (), holding: Handover | None = None) -> Session | None:
        """Read the session that has `holding`, or else the last one, with some handovers added or rewritten."""
        handover_log = self.with_changes(adding)
        groups = (
            handover_log.session_groups_with([holding.id]) if holding else handover_log.last_session_groups(count=1)
        )
        sessions = handover_log.sessions(groups)
        return sessions[0] if sessions else None

    # Runs

    def tested(self, paths: Collection[str]) -> list[str]:
        """Return those of the paths that some run has tested."""
        if not paths or not self._overview.has_runs:
            return []

        def find() -> list[str]:
            all_tested = chain.from_iterable(self.catalogue.tested.values())
            return sorted({path for path in all_tested if path in paths})

        return list(self.remember("tested files", sorted(paths), find))

    def _read_with_runs(self, kind: str, inputs: object, choose: Callable[[], list[Card]]) -> list[Handover]:
        """Read the handovers that `choose` picks among those with runs. The choice is cached."""
        if not self._overview.has_runs:
            return []
        return self.fetch(_cards(self.remember(kind, inputs, choose)))

    def runs_on(self, blobs: Mapping[str, str], adding: Sequence[Handover] = ()) -> list[Run]:
        """List the runs that tested these versions of some files, and the last run on each file, oldest first.

        `blobs` maps paths to blob ids. The other runs of the same handovers, and of those in `adding`, come too.
        """

        def choose() -> list[Card]:
            chosen = []
            awaiting_last_run = set(blobs)
            for card in reversed(self.cards):
                tested = self.catalogue.tested.get(card.path, {})
                paths = tested.keys() & blobs.keys()
                has_last_run = paths & awaiting_last_run
                if has_last_run or any(blobs[path][:BLOB_PREFIX] in tested[path] for path in paths):
                    chosen.append(card)
                    awaiting_last_run -= paths
            return chosen

        stored = self._read_with_runs("runs", sorted(blobs.items()), choose) if blobs else []
        handovers = {file.path: file for file in (*stored, *adding)}
        return _runs_in(in_order(handovers.values()))

    def runs_since_a_failure(self) -> list[Run]:
        """List the recent runs, oldest first, starting with the oldest recent handover that holds a failure."""

        def choose() -> list[Card]:
            with_runs = [card for card in self.cards if card.path in self.catalogue.tested]
            return list(dropwhile(lambda card: not card.has_failed_run, with_runs[-_NEWEST_WITH_RUNS:]))

        return _runs_in(self._read_with_runs("runs since a failure", inputs=(), choose=choose))

    def runs_since(self, moment: int) -> list[Run]:
        """List the runs that were made at a moment or later, oldest first."""

        def choose() -> list[Card]:
            return [card for card in self.cards if card.written >= moment and card.path in self.catalogue.tested]

        runs = _runs_in(self._read_with_runs("runs since", moment, choose))
        return [run for run in runs if run.time >= moment]

    # The state

    def state(self, adding: Sequence[Handover] = (), without: Collection[str] = ()) -> ProjectState:
        """Return the state as it is, or as it would be with some handovers added or rewritten, and some paths gone."""
        return LazyState(self.with_changes(adding, without))

    @cached_property
    def plan(self) -> Plan:
        """Return the plan. It is empty once none of its steps is open."""

        def find() -> Sequence[Step]:
            state = self.state()
            return plan_containing(state, state.open_steps()).steps

        return Plan(list(map(Step._make, self.remember("plan", inputs=(), compute=find))))

    def with_changes(self, adding: Sequence[Handover], without: Collection[str] = ()) -> "HandoverLog":
        """Return the log as it would be with some handovers added or rewritten, and some paths gone."""
        return _ChangedHandoverLog(self, adding, without) if adding or without else self


class _ChangedHandoverLog(HandoverLog):
    """A handover log with changes that are not on disk. Its answers are never cached."""

    def __init__(self, actual: HandoverLog, adding: Sequence[Handover], without: Collection[str]) -> None:
        super().__init__(actual.handover_files, actual._index)
        self._actual = actual
        self._added = {file.path: file for file in adding}
        self._without = without

    def remember(self, kind: str, inputs: object, compute: Callable[[], object]) -> Any:
        return compute()

    @cached_property
    def catalogue(self) -> Catalogue:
        return self._actual.catalogue.with_changes(self._without, list(self._added.values()), self._actual.fetch)

    def fetch(self, cards: Iterable[Card]) -> list[Handover]:
        cards = list(cards)
        stored = self._actual.fetch(card for card in cards if card.path not in self._added)
        handovers = {file.path: file for file in stored} | self._added
        return [handovers[card.path] for card in cards if card.path in handovers]

    @cached_property
    def all(self) -> list[Handover]:
        return self.fetch(self.cards)
