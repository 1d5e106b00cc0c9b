"""All of a notebook's handovers, archived or not, at the cost of reading only the recent ones.

The older ones are known by a fold: this checkout's own, else the archive's, else one that is made now.
"""

import gc
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gitnotebook.errors import Finding
from gitnotebook.notebook import layout
from gitnotebook.notebook.archive import Archive
from gitnotebook.notebook.cache import read_cached, write_cached
from gitnotebook.notebook.fold import Fold, for_folding
from gitnotebook.notebook.handover import Handover, Outline, Run
from gitnotebook.notebook.records import Records
from gitnotebook.notebook.sessions import Session, group_outlines
from gitnotebook.notebook.sources import Source
from gitnotebook.notebook.state import State

# A local fold leaves this many out, so that most merges and branch switches do not disturb it.
RECENT = 60


class _Split(NamedTuple):
    """A fold, the handovers after it, and what is wrong in the files that it stands for."""

    fold: Fold
    recent: list[Handover]
    findings: list[Finding]


def in_order(handovers: Iterable[Handover]) -> list[Handover]:
    return sorted(handovers, key=lambda file: file.order)


def unpacked(records: Records, packed: Mapping[str, tuple[str, bytes]]) -> Iterator[Handover]:
    """From each path's pack and content."""
    loaded = records.load_many(packed, lambda paths: {path: packed[path][1] for path in paths})
    return (file._replace(pack=packed[file.path][0]) for file in loaded)


class Ledger:
    def __init__(self, source: Source, records: Records) -> None:
        self._source = source
        self._records = records
        self.archive = Archive(source)
        self.files = list(filter(layout.is_handover, source.paths))

    def _load(self, cache: str, paths: Sequence[str]) -> list[Handover]:
        return in_order(self._records.load(cache, self._source.read(paths), Handover.revive))

    def _every(self) -> Iterator[Handover]:
        yield from self._records.load_many(self.files, self._source.read)
        packed = self.archive.contents(self.archive.packs)
        # A file wins over a packed handover of its name.
        yield from unpacked(self._records, {path: packed[path] for path in packed.keys() - set(self.files)})

    @property
    def _is_small(self) -> bool:
        return not self.archive.packs and len(self.files) <= 2 * RECENT

    @cached_property
    def all(self) -> list[Handover]:
        """Oldest first. This parses everything, so it is for the commands that are about all of history."""
        return self._load("recent", self.files) if self._is_small else in_order(self._every())

    @cached_property
    def _split(self) -> _Split:
        if self._is_small:
            return _Split(Fold(), self.all, self.archive.findings())
        # Taken before anything is read, so that a file that changes meanwhile is noticed the next time.
        signatures = self._source.signatures([*self.archive.packs, *self.archive.fold_paths, *self.files])
        return self._from_own_fold(signatures) or self._folded_anew(signatures)

    @property
    def _own_fold(self) -> str:
        return f"cache/fold-{type(self._source).__name__}"

    def _from_own_fold(self, signatures: dict[str, str]) -> _Split | None:
        saved = read_cached(self._records.local, self._own_fold)
        fold = Fold(saved or b"")
        rest = [path for path in signatures if path not in fold.sources]
        is_unchanged = saved and fold.sources.items() <= signatures.items() and all(map(layout.is_handover, rest))
        if not is_unchanged or len(rest) > 2 * RECENT:
            return None
        recent = self._load("recent", rest)
        return _Split(fold, recent, fold.findings) if _fits(fold, recent, rest) else None

    def _folded_anew(self, signatures: dict[str, str]) -> _Split:
        committed = self._from_committed_fold()
        fold, later = committed or (Fold(), in_order(map(for_folding, self._every())))
        # A file that hides a packed handover must be in the fold too, or its going would not be noticed.
        packed = set() if committed else set(self.archive.contents(self.archive.packs))
        now = time.time()
        enough = sum(not file.is_from_the_future(now) for file in later[:-RECENT])
        older = later[: max([enough, *(at for at, file in enumerate(later, 1) if file.path in packed)])]
        newest = [file.path for file in later[len(older) :]]
        later.clear()
        # An unreadable file stays outside, to be tried and reported each time.
        outside = {*newest, *self._records.unreadable}
        findings = [*self.archive.findings(), *(found for file in older if not file.pack for found in file.findings)]
        if len(packed) > 10 * RECENT:
            problem = "A merge has outdated the archive's folded state, which slows the first boot of each clone"
            findings += [Finding(layout.ARCHIVE, 1, "outdated-fold", problem, "git quaderno archive", "warning")]
        fold = _folded_in_steps(
            fold, older, {path: signatures[path] for path in signatures if path not in outside}, findings
        )
        if not self.archive.unreadable and outside.isdisjoint(packed.intersection(self.files)):
            write_cached(self._records.local, self._own_fold, fold.text)
        self._records.cache("recent").offer(self._records.cache("files").used)
        return _Split(fold, self._load("recent", newest), findings)

    def _from_committed_fold(self) -> tuple[Fold, list[Handover]] | None:
        """With all that comes after it."""
        if fold := self.archive.fold:
            # It may have a right checksum and a wrong shape, which `check` reports.
            with suppress(ValueError, TypeError, LookupError, AttributeError):
                self._records.cache("files").offer(fold.parsed)
                files = self._load("files", self.files)
                return (fold, files) if _fits(fold, files, self.files) else None
        return None

    @property
    def recent(self) -> list[Handover]:
        """Oldest first, with all that are dated in the future. Their number depends on the cache, and may be 0."""
        return self._split.recent

    def findings(self) -> list[Finding]:
        return [*self._split.findings, *(finding for file in self.recent for finding in file.findings)]

    @cached_property
    def outlines(self) -> list[Outline]:
        """Of every handover, oldest first."""
        return [*self._split.fold.outlines, *(file.outline for file in self.recent)]

    def newest_first(self, *holding: str) -> Iterator[Outline]:
        """With some values, the older ones are skipped if none can have any of them in any field."""
        fold = self._split.fold
        yield from (file.outline for file in reversed(self.recent))
        if not holding or any(map(fold.may_hold, holding)):
            yield from reversed(fold.outlines)

    def newest_where(self, is_wanted: Callable[[Outline], bool], count: int = 1) -> list[Handover]:
        """Newest first."""
        return self.fetch(islice(filter(is_wanted, self.newest_first()), count))

    def outlines_at(self, paths: Collection[str]) -> list[Outline]:
        """Oldest first."""
        recent = [file.outline for file in self.recent if file.path in paths]
        return recent if len(recent) == len(paths) else [outline for outline in self.outlines if outline.path in paths]

    def last_groups(self, count: int) -> list[list[Outline]]:
        """The last sessions. The recent handovers are enough, if none of these can have begun before them."""
        groups = group_outlines(file.outline for file in self.recent)
        first_of_author = {group[0].author: group for group in reversed(groups) if not group[0].session}

        def may_be_cut(group: list[Outline]) -> bool:
            session, author = group[0].session, group[0].author
            return bool(session or first_of_author[author] is group) and self._split.fold.may_hold(session or author)

        return (self.groups if len(groups) < count or any(map(may_be_cut, groups[-count:])) else groups)[-count:]

    @cached_property
    def archived(self) -> set[str]:
        """The paths that the packed handovers had."""
        return {outline.path for outline in self.outlines if outline.pack} if self.archive.packs else set()

    def fetch(self, outlines: Iterable[Outline]) -> list[Handover]:
        """In the order given."""
        outlines = list(outlines)
        known = {file.path: file for file in (self.all if len(outlines) > 10 * RECENT else self.recent)}
        if old := [outline for outline in outlines if outline.path not in known]:
            packed = self.archive.contents({outline.pack for outline in old if outline.pack})
            wanted = {outline.path: packed[outline.path] for outline in old if outline.pack and outline.path in packed}
            loaded = [
                *self._load("old", [outline.path for outline in old if not outline.pack]),
                *unpacked(self._records, wanted),
            ]
            known |= {file.path: file for file in loaded}
        return [known[outline.path] for outline in outlines if outline.path in known]

    def with_ids(self, ids: Collection[str]) -> list[Handover]:
        return self.fetch(outline for outline in self.outlines if outline.id in ids)

    @cached_property
    def groups(self) -> list[list[Outline]]:
        """The sessions, in the order in which they ended."""
        return group_outlines(self.outlines)

    def groups_with(self, ids: Collection[str]) -> list[list[Outline]]:
        return [group for group in self.groups if any(outline.id in ids for outline in group)] if ids else []

    def sessions(self, groups: Iterable[Sequence[Outline]]) -> list[Session]:
        groups = list(groups)
        files = {file.path: file for file in self.fetch(outline for group in groups for outline in group)}
        found = ([files[outline.path] for outline in group if outline.path in files] for group in groups)
        return [Session(own) for own in found if own]

    def last_session(self, adding: Sequence[Handover] = (), holding: Handover | None = None) -> Session | None:
        """With some handovers added or rewritten: the session that ends last, or else the one that has `holding`."""
        added = {file.path: file for file in adding}
        outlines = [*(old for old in self.outlines if old.path not in added), *(file.outline for file in adding)]
        groups = reversed(group_outlines(sorted(outlines, key=lambda outline: outline.order)))
        group = next((group for group in groups if not holding or holding.outline in group), [])
        files = [
            *self.fetch(outline for outline in group if outline.path not in added),
            *(added[outline.path] for outline in group if outline.path in added),
        ]
        return Session(sorted(files, key=lambda file: file.order)) if files else None

    def runs_on(self, paths: Collection[str], adding: Sequence[Handover] = ()) -> list[Run]:
        """At least the runs that list any of the paths, in the order of their handovers."""
        later = {file.path: file for file in (*self.recent, *adding)}
        older = self._split.fold.runs_on(paths) if paths else []
        return [*older, *(run for file in later.values() for run in file.runs)]

    def newest_before(self, now: float) -> Outline | None:
        """Leaving aside any that is dated in the future."""
        return next((outline for outline in self.newest_first() if not outline.is_from_the_future(now)), None)

    def state(self, adding: Sequence[Handover] = (), without: Collection[str] = ()) -> State:
        """As it is, or as it would be with some handovers added or rewritten, and some paths gone."""
        fold, rest, _ = self._split
        gone = {*without, *(file.path for file in adding)}
        if gone and not (fold.comes_before(adding) and not fold.holds_any(gone)):
            fold, rest = Fold(), list(map(for_folding, self._every()))
        return State([*(file for file in rest if file.path not in gone), *adding], fold.state)


def _folded_in_steps(fold: Fold, handovers: list[Handover], sources: dict[str, str], findings: list[Finding]) -> Fold:
    """It empties the list as it goes, or all the handovers and all the items would be in memory at once."""
    step = max(len(handovers) // 8, 1000)
    while len(handovers) > step:
        fold = fold.extended(handovers[:step], {})
        del handovers[:step]
        gc.collect()  # a state and its items refer to each other
    return fold.extended(handovers, sources, findings)


def _fits(fold: Fold, later: Sequence[Handover], paths: Sequence[str]) -> bool:
    """Not if a late merge has brought an older handover, or a new version of a folded one."""
    return fold.comes_before(later) and not fold.holds_any(paths)
