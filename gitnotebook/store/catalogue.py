"""The catalogue says which handovers there are, and which to read for each question. It holds none of their text."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gitnotebook.model.handover import Card, Handover
from gitnotebook.store.threads import (
    ITEM_ROW_TYPES,
    ItemRow,
    Thread,
    id_in,
    keys_of,
    name_of_thread,
    sections_of,
    threads_of,
    with_only,
)

# So much of a blob's id tells the versions of one file apart. A false match only has one more handover read.
BLOB_PREFIX = 8
_YEAR_TEN_THOUSAND = 253_500_000_000


class Catalogue(NamedTuple):
    """It comes out the same for the same handovers, in whichever steps it was brought up to date."""

    # This has the version of each file in handovers/, readable or not.
    versions: dict[str, str]
    # This has each handover that cannot be read, with its pack or an empty string.
    unreadable: dict[str, str]
    # This lists the readable handovers, oldest first.
    cards: list[Card]
    threads: list[Thread]
    # This lists the items of each section of the state, oldest first.
    sections: dict[str, list[ItemRow]]
    # This has for each handover with runs the files that they tested, each with the starts of its blob ids.
    tested: dict[str, dict[str, list[str]]]

    @classmethod
    def empty(cls) -> "Catalogue":
        return cls({}, {}, [], [], sections_of([]), {})

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Catalogue":
        versions, unreadable, cards, threads, sections, tested = plain
        return cls(versions, unreadable, list(map(Card._make, cards)), threads, sections, tested)

    def changed(
        self, gone: Collection[str], added: Sequence[Handover], fetch: Callable[[Iterable[Card]], list[Handover]]
    ) -> "Catalogue":
        """Take out the handovers at some paths, and add others. Only the threads that this touches are read again."""
        gone = {*gone, *(file.path for file in added)}
        staying = [card for card in self.cards if card.path not in gone]
        new_keys = {key for file in added for entry in file.item_entries for key in keys_of(file, entry)}
        untouched, touched_keys, touched_paths = [], set[str](), set[str]()
        for thread in self.threads:
            keys, paths = thread
            if new_keys.isdisjoint(keys) and gone.isdisjoint(paths):
                untouched.append(thread)
            else:
                touched_keys.update(keys)
                touched_paths.update(paths)
        earlier = fetch(card for card in staying if card.path in touched_paths)
        handovers = [*(_with_only_keys(file, touched_keys) for file in earlier), *added]
        sections = {
            section: sorted([*(row for row in self.sections[section] if id_in(row) not in touched_keys), *rows])
            for section, rows in sections_of(handovers).items()
        }
        tested = {path: files for path, files in self.tested.items() if path not in gone}
        return self._replace(
            unreadable={path: pack for path, pack in self.unreadable.items() if path not in gone},
            cards=_merged(staying, [file.card for file in added]),
            threads=sorted([*untouched, *threads_of(handovers)], key=name_of_thread),
            sections=sections,
            tested=tested | {file.path: _tested_in(file) for file in added if file.runs},
        )

    def is_well_formed(self) -> bool:
        """Say whether one that was read from the repository has the right types, and names only its own handovers."""
        keys, paths = zip(*self.threads, strict=True) if self.threads else ((), ())
        blobs = [prefixes for files in self.tested.values() for prefixes in files.values()]
        return (
            self.sections.keys() == sections_of([]).keys()
            and _are_all(list, chain(keys, paths, blobs, self.sections.values(), *self.sections.values()))
            and all(keys)
            and _are_all(str, chain(self.versions.values(), self.unreadable.values(), *keys, *blobs))
            and _have_types(tuple(Card.__annotations__.values()), self.cards)
            and all(abs(card.written) < _YEAR_TEN_THOUSAND for card in self.cards)
            and all(_have_types(ITEM_ROW_TYPES, rows) for rows in self.sections.values())
            and {card.path for card in self.cards}.issuperset(chain(*paths))
        )


def _with_only_keys(handover: Handover, keys: set[str]) -> Handover:
    entries = (entry for entry in handover.item_entries if entry.id in keys)
    return with_only(handover, entries, frozenset(handover.derived_ids))


def _merged(ordered: list[Card], added: list[Card]) -> list[Card]:
    added = sorted(added, key=lambda card: card.order)
    if ordered and added and added[0].order < ordered[-1].order:
        return sorted([*ordered, *added], key=lambda card: card.order)
    return [*ordered, *added]


def _tested_in(handover: Handover) -> dict[str, list[str]]:
    tested: dict[str, list[str]] = {}
    for run in handover.runs:
        for path, blob in run.files.items():
            tested.setdefault(path, []).append(blob[:BLOB_PREFIX])
    return tested


def _are_all(kind: type, values: Iterable[object]) -> bool:
    return set(map(type, values)) <= {kind}


def _have_types(types: Sequence[type], rows: Sequence[Sequence[object]]) -> bool:
    return not rows or all(_are_all(*pair) for pair in zip(types, zip(*rows, strict=True), strict=True))
