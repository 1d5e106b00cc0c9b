"""A state that reads only the threads which it is asked about.

The catalogue says only where to look. Every item that comes out is made from the handovers themselves.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from gitnotebook.model.handover import Entry, Handover, Outline, Reference
from gitnotebook.model.item import Item
from gitnotebook.model.state import Disagreement, State, starting_with
from gitnotebook.store.catalogue import Catalogue
from gitnotebook.store.threads import DISPUTED, ListedItem, Thread, text_key, with_only

# The index remembers where to find so many of each section's newest items, which is more than a briefing holds.
_NEWEST_REMEMBERED = 100
_READ_AHEAD = 10


class Handovers(Protocol):
    """This is the part of the ledger that a state reads from."""

    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def all(self) -> list[Handover]: ...

    def fetch(self, outlines: Iterable[Outline]) -> list[Handover]: ...

    def remember(self, kind: str, compute: Callable[[], object], inputs: object = ()) -> Any: ...


class _Reading(NamedTuple):
    """What to read for one thread: the entries with these keys, in these handovers."""

    keys: Sequence[str]
    outlines: Sequence[Outline]


class _OpenHandover(NamedTuple):
    """A handover whose entries can be picked by id, because one may have thousands that are asked for singly."""

    file: Handover
    entries: dict[str, list[Entry]]
    derived_ids: frozenset[str]

    @classmethod
    def of(cls, file: Handover) -> "_OpenHandover":
        entries: dict[str, list[Entry]] = {}
        for entry in file.item_entries:
            entries.setdefault(entry.id, []).append(entry)
        return cls(file, entries, frozenset(file.derived_ids))

    def with_only(self, keys: set[str]) -> Handover:
        entries = (entry for item_id in self.entries.keys() & keys for entry in self.entries[item_id])
        return with_only(self.file, entries, self.derived_ids)


class LazyState(State):
    def __init__(self, handovers: Handovers) -> None:
        super().__init__(())
        self._handovers = handovers
        self._opened: dict[str, _OpenHandover] = {}
        self._keys_read: set[str] = set()
        self._is_whole = False

    @property
    def items(self) -> list[Item]:
        if not self._is_whole:
            handovers = self._handovers.all
            if self._keys_read:
                opened = map(_OpenHandover.of, handovers)
                handovers = [each.with_only(each.entries.keys() - self._keys_read) for each in opened]
            self.extend(handovers)
            self._is_whole = True
        return super().items

    def newest_first(self, section: str) -> Iterator[Item]:
        return (item for item in self._listed_in(section) if item.status == section)

    def count(self, section: str) -> int:
        return int(self._newest.get(section, [0])[0])

    @property
    def disagreements(self) -> list[Disagreement]:
        return super().disagreements if list(self._listed_in(DISPUTED)) else []

    def with_id(self, item_id: str) -> Item | None:
        self._read_keys([item_id])
        return super().with_id(item_id)

    def starting_with(self, prefix: str) -> list[Item]:
        self._read_keys(starting_with(prefix, self._sorted_keys))
        return super().starting_with(prefix)

    def restated_by(self, entry: Entry) -> Item | None:
        self._read_keys([text_key(entry.text)])
        return super().restated_by(entry)

    def closed_by(self, entry: Entry, replacing: Reference | None = None) -> list[Item]:
        self._read_keys([text_key(replacing.text if replacing else entry.text)])
        return super().closed_by(entry, replacing)

    def open_with_text(self, text: str) -> list[Item]:
        self._read_keys([text_key(text)])
        return super().open_with_text(text)

    # Where to look

    @cached_property
    def _outlines_of(self) -> dict[str, list[Outline]]:
        """Two files have one id if their names differ only in the case of `.md`."""
        by_id: dict[str, list[Outline]] = {}
        for outline in self._handovers.catalogue.outlines:
            by_id.setdefault(outline.id, []).append(outline)
        return by_id

    @cached_property
    def _thread_of(self) -> dict[str, Thread]:
        return {key: thread for thread in self._handovers.catalogue.threads for key in thread.keys}

    @cached_property
    def _sorted_keys(self) -> list[str]:
        return sorted(self._thread_of)

    def _reading(self, thread: Thread) -> _Reading:
        return _Reading(thread.keys, [outline for name in thread.handovers for outline in self._outlines_of[name]])

    @cached_property
    def _sections(self) -> dict[str, list[tuple[ListedItem, Thread]]]:
        """This lists each section's items, newest first."""
        sections: dict[str, list[tuple[ListedItem, Thread]]] = {}
        for thread in self._handovers.catalogue.threads:
            for item in thread.listed:
                sections.setdefault(item.section, []).append((item, thread))
        started = {name: outlines[0].started for name, outlines in self._outlines_of.items()}
        for listed in sections.values():
            listed.sort(key=lambda pair: (started[pair[0].handover], pair[0][2:]))
            listed.reverse()
        return sections

    @cached_property
    def _newest(self) -> dict[str, tuple[int, list[str], list[_Reading]]]:
        """This has for each section its size, the ids of its newest items, and what to read for them."""

        def gather() -> dict[str, object]:
            found: dict[str, object] = {}
            for section, listed in self._sections.items():
                newest = listed[:_NEWEST_REMEMBERED]
                threads = {thread.keys[0]: thread for _, thread in newest}
                found[section] = (
                    len(listed),
                    [item.id for item, _ in newest],
                    list(map(self._reading, threads.values())),
                )
            return found

        return dict(self._handovers.remember("newest items", gather))

    # Reading

    def _listed_in(self, section: str) -> Iterator[Item]:
        """Yield a section's items, newest first. They are read a few at a time, since a briefing soon has enough."""
        size, ids, readings = self._newest.get(section, (0, [], []))
        reading_of = {key: reading for reading in readings for key in reading[0]}
        for start in range(0, len(ids), _READ_AHEAD):
            some = ids[start : start + _READ_AHEAD]
            plain = (reading_of[item_id] for item_id in some if item_id in reading_of)
            self._read(_Reading(keys, list(map(Outline._make, outlines))) for keys, outlines in plain)
            yield from filter(None, map(super().with_id, some))
        if size > len(ids):
            rest = [item.id for item, _ in self._sections[section][len(ids) :]]
            self._read_keys(rest)
            yield from filter(None, map(super().with_id, rest))

    def _read_keys(self, keys: Iterable[str]) -> None:
        if not self._is_whole:
            unread = (self._thread_of.get(key) for key in keys if key not in self._keys_read)
            threads = {thread.keys[0]: thread for thread in unread if thread}
            self._read(map(self._reading, threads.values()))

    def _read(self, readings: Iterable[_Reading]) -> None:
        unread = [reading for reading in readings if reading.keys[0] not in self._keys_read]
        if self._is_whole or not unread:
            return
        keys = {key for reading in unread for key in reading.keys} - self._keys_read
        outlines = {outline.path: outline for reading in unread for outline in reading.outlines}
        for file in self._handovers.fetch(outline for path, outline in outlines.items() if path not in self._opened):
            self._opened[file.path] = _OpenHandover.of(file)
        self._keys_read |= keys
        self.extend(self._opened[path].with_only(keys) for path in outlines if path in self._opened)
