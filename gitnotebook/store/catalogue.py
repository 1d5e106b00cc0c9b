"""The catalogue says which handovers there are, and which to read for each question. It holds none of their text."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gitnotebook.model.handover import Handover, Outline
from gitnotebook.store.threads import ListedItem, Thread, keys_of, threads_of, with_only

# So much of a blob's id tells the versions of one file apart. A false match only has one more handover read.
BLOB_PREFIX = 8


class Catalogue(NamedTuple):
    """It comes out the same for the same handovers, in whichever steps it was brought up to date."""

    # The version of each file in handovers/, readable or not.
    files: dict[str, str]
    # For each handover that cannot be read, its pack or an empty string.
    unreadable: dict[str, str]
    # The readable handovers, oldest first.
    outlines: list[Outline]
    threads: list[Thread]
    # For each handover with runs, the files that they tested, each with the starts of its blob ids.
    tested: dict[str, dict[str, list[str]]]

    @classmethod
    def empty(cls) -> "Catalogue":
        return cls({}, {}, [], [], {})

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Catalogue":
        files, unreadable, outlines, threads, tested = plain
        revived = [Thread(keys, handovers, list(map(ListedItem._make, listed))) for keys, handovers, listed in threads]
        return cls(files, unreadable, list(map(Outline._make, outlines)), revived, tested)

    def changed(
        self, gone: Collection[str], added: Sequence[Handover], fetch: Callable[[Iterable[Outline]], list[Handover]]
    ) -> "Catalogue":
        """Take out the handovers at some paths, and add others. Only the threads that this touches are read again."""
        gone = {*gone, *(file.path for file in added)}
        gone_ids = {outline.id for outline in self.outlines if outline.path in gone}
        staying = [outline for outline in self.outlines if outline.path not in gone]
        new_keys = {key for file in added for entry in file.item_entries for key in keys_of(file, entry)}
        touched, untouched = [], []
        for thread in self.threads:
            if new_keys.isdisjoint(thread.keys) and gone_ids.isdisjoint(thread.handovers):
                untouched.append(thread)
            else:
                touched.append(thread)
        keys = {key for thread in touched for key in thread.keys}
        ids = {handover_id for thread in touched for handover_id in thread.handovers}
        earlier = [
            with_only(file, (entry for entry in file.item_entries if entry.id in keys), frozenset(file.derived_ids))
            for file in fetch(outline for outline in staying if ids and outline.id in ids)
        ]
        tested = {handover_id: files for handover_id, files in self.tested.items() if handover_id not in gone_ids}
        return self._replace(
            unreadable={path: pack for path, pack in self.unreadable.items() if path not in gone},
            outlines=_merged(staying, [file.outline for file in added]),
            threads=sorted([*untouched, *threads_of([*earlier, *added])]),
            tested=tested | {file.id: _tested_in(file) for file in added if file.runs},
        )

    def is_well_formed(self) -> bool:
        """Say whether one that was read from the repository has the right types, and names only its own handovers."""
        listed = [item for thread in self.threads for item in thread.listed]
        tested = [blobs for files in self.tested.values() for blobs in files.values()]
        keys = [thread.keys for thread in self.threads]
        texts = chain(self.files.values(), self.unreadable.values(), *keys, *tested)
        if not (_has_types(Outline, self.outlines) and _has_types(ListedItem, listed) and _are_all(str, texts)):
            return False
        if not all(keys) or not _are_all(list, keys):
            return False
        named = chain(self.tested, (item.handover for item in listed), *(thread.handovers for thread in self.threads))
        return {outline.id for outline in self.outlines}.issuperset(named)


def _merged(ordered: list[Outline], added: list[Outline]) -> list[Outline]:
    added = sorted(added, key=lambda outline: outline.order)
    if ordered and added and added[0].order < ordered[-1].order:
        return sorted([*ordered, *added], key=lambda outline: outline.order)
    return [*ordered, *added]


def _tested_in(handover: Handover) -> dict[str, list[str]]:
    tested: dict[str, list[str]] = {}
    for run in handover.runs:
        for path, blob in run.files.items():
            tested.setdefault(path, []).append(blob[:BLOB_PREFIX])
    return tested


def _are_all(kind: type, values: Iterable[object]) -> bool:
    return set(map(type, values)) <= {kind}


def _has_types(row_type: type, rows: Sequence[tuple[object, ...]]) -> bool:
    columns = zip(*rows, strict=True)
    return all(map(_are_all, row_type.__annotations__.values(), columns))
