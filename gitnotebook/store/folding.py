"""Reading a notebook's handovers as a fold of the older ones and the recent ones in full.

The fold is this checkout's own, else the archive's, else one that is made now.
"""

import gc
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gitnotebook.errors import Finding
from gitnotebook.model import layout
from gitnotebook.model.handover import Handover, in_order
from gitnotebook.store.archive import Archive
from gitnotebook.store.cache import read_cached, write_cached
from gitnotebook.store.fold import Fold, for_folding
from gitnotebook.store.parsing import Records
from gitnotebook.store.sources import Source

# A local fold leaves this many out, so that most merges and branch switches do not disturb it.
RECENT = 60


class Split(NamedTuple):
    """A fold, the handovers after it, and what is wrong in the files that it stands for."""

    fold: Fold
    recent: list[Handover]
    findings: list[Finding]


def unpacked(records: Records, packed: Mapping[str, tuple[str, bytes]]) -> Iterator[Handover]:
    """From each path's pack and content."""
    loaded = records.load_many(packed, lambda paths: {path: packed[path][1] for path in paths})
    return (file._replace(pack=packed[file.path][0]) for file in loaded)


class Folding:
    def __init__(self, source: Source, records: Records) -> None:
        self._source = source
        self._records = records
        self.archive = Archive(source)
        self.files = list(filter(layout.is_handover, source.paths))

    def load(self, cache: str, paths: Sequence[str]) -> list[Handover]:
        return in_order(self._records.load(cache, self._source.read(paths), Handover.revive))

    def every(self) -> Iterator[Handover]:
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
        return self.load("recent", self.files) if self._is_small else in_order(self.every())

    @cached_property
    def split(self) -> Split:
        if self._is_small:
            return Split(Fold(), self.all, self.archive.findings())
        # Taken before anything is read, so that a file that changes meanwhile is noticed the next time.
        signatures = self._source.signatures([*self.archive.packs, *self.archive.fold_paths, *self.files])
        return self._from_own_fold(signatures) or self._folded_anew(signatures)

    @property
    def _own_fold(self) -> str:
        return f"cache/fold-{type(self._source).__name__}"

    def _from_own_fold(self, signatures: dict[str, str]) -> Split | None:
        saved = read_cached(self._records.local, self._own_fold)
        fold = Fold(saved or b"")
        rest = [path for path in signatures if path not in fold.sources]
        is_unchanged = saved and fold.sources.items() <= signatures.items() and all(map(layout.is_handover, rest))
        if not is_unchanged or len(rest) > 2 * RECENT:
            return None
        recent = self.load("recent", rest)
        return Split(fold, recent, fold.findings) if _fits(fold, recent, rest) else None

    def _folded_anew(self, signatures: dict[str, str]) -> Split:
        committed = self._from_committed_fold()
        fold, later = committed or (Fold(), in_order(map(for_folding, self.every())))
        # A file that hides a packed handover must be in the fold too, or its going would not be noticed.
        packed = set() if committed else set(self.archive.contents(self.archive.packs))
        now = time.time()
        enough = sum(not file.is_ahead(now) for file in later[:-RECENT])
        older = later[: max([enough, *(at for at, file in enumerate(later, 1) if file.path in packed)])]
        newest = [file.path for file in later[len(older) :]]
        later.clear()
        # An unreadable file stays outside, to be tried and reported each time.
        outside = {*newest, *self._records.unreadable}
        findings = [*self.archive.findings(), *(found for file in older if not file.pack for found in file.findings)]
        if len(packed) > 10 * RECENT:
            problem = "The archive's folded state is out of date, which slows the first boot of each clone"
            findings += [Finding(layout.ARCHIVE, 1, "outdated-fold", problem, "git quaderno archive", "warning")]
        fold = _folded_in_steps(
            fold, older, {path: signatures[path] for path in signatures if path not in outside}, findings
        )
        if not self.archive.unreadable and outside.isdisjoint(packed.intersection(self.files)):
            write_cached(self._records.local, self._own_fold, fold.text)
        self._records.cache("recent").offer(self._records.cache("files").used)
        return Split(fold, self.load("recent", newest), findings)

    def _from_committed_fold(self) -> tuple[Fold, list[Handover]] | None:
        """With all that comes after it."""
        if fold := self.archive.fold:
            # It may have a right checksum and a wrong shape, which `check` reports.
            with suppress(ValueError, TypeError, LookupError, AttributeError):
                self._records.cache("files").offer(fold.parsed)
                files = self.load("files", self.files)
                return (fold, files) if _fits(fold, files, self.files) else None
        return None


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
