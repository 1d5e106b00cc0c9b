"""Questions about all of a notebook's handovers, archived or not, at the cost of reading only the recent ones."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from gitnotebook.errors import Finding
from gitnotebook.model.handover import Handover, Outline, Run, in_order
from gitnotebook.model.session import Session, group_outlines
from gitnotebook.model.state import State
from gitnotebook.store.fold import Fold, for_folding
from gitnotebook.store.folding import RECENT, Folding, unpacked
from gitnotebook.store.parsing import Records
from gitnotebook.store.sources import Source


class Ledger:
    def __init__(self, source: Source, records: Records) -> None:
        self._records = records
        self._folding = Folding(source, records)
        self.archive, self.files = self._folding.archive, self._folding.files

    @property
    def all(self) -> list[Handover]:
        return self._folding.all

    @property
    def recent(self) -> list[Handover]:
        """Oldest first, with all that are dated in the future. Their number depends on the cache, and may be 0."""
        return self._folding.split.recent

    def findings(self) -> list[Finding]:
        return [*self._folding.split.findings, *(finding for file in self.recent for finding in file.findings)]

    @cached_property
    def outlines(self) -> list[Outline]:
        """Of every handover, oldest first."""
        return [*self._folding.split.fold.outlines, *(file.outline for file in self.recent)]

    def newest_first(self, *holding: str) -> Iterator[Outline]:
        """With some values, the older ones are skipped if none can have any of them in any field."""
        fold = self._folding.split.fold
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
            return bool(session or first_of_author[author] is group) and self._folding.split.fold.may_hold(
                session or author
            )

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
                *self._folding.load("old", [outline.path for outline in old if not outline.pack]),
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
        return Session(in_order(files)) if files else None

    def runs_on(self, paths: Collection[str], adding: Sequence[Handover] = ()) -> list[Run]:
        """At least the runs that list any of the paths, in the order of their handovers."""
        later = {file.path: file for file in (*self.recent, *adding)}
        older = self._folding.split.fold.runs_on(paths) if paths else []
        return [*older, *(run for file in in_order(later.values()) for run in file.runs)]

    def failed_runs(self, most: int) -> list[Run]:
        """The last few, oldest first, whatever came of them since."""
        recent = (run for file in self.recent for run in file.runs if run.status)
        return [*self._folding.split.fold.failed_runs(most), *recent][-most:]

    def newest_before(self, now: float) -> Outline | None:
        """Leaving aside any that is dated in the future."""
        return next((outline for outline in self.newest_first() if not outline.is_from_the_future(now)), None)

    def state(self, adding: Sequence[Handover] = (), without: Collection[str] = ()) -> State:
        """As it is, or as it would be with some handovers added or rewritten, and some paths gone."""
        fold, rest, _ = self._folding.split
        gone = {*without, *(file.path for file in adding)}
        if gone and (not fold.comes_before(adding) or fold.holds_any(gone)):
            fold, rest = Fold(), list(map(for_folding, self._folding.every()))
        return State([*(file for file in rest if file.path not in gone), *adding], fold.state)
