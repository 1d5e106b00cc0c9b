"""The state: the fold of the handovers. It depends on the set of them, never on the order they arrived in."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from gitnotebook.model.handover import Entry, Handover, Reference, in_order
from gitnotebook.model.item import Item
from gitnotebook.model.mention import Mention, source_name
from gitnotebook.model.open_items import OpenItems, likeness
from gitnotebook.model.vocabulary import CLOSING_SECTIONS, ITEM_SECTIONS, STATE_SECTIONS
from gitnotebook.text import normalise

COMPLETED_SHOWN = 20
# An item that is shown as part of its twin has no status of its own.
_LETTERS = {status: ord("a") + at for at, status in enumerate(("", "replaced", *sorted(ITEM_SECTIONS)))}


class Disagreement(NamedTuple):
    replaced: Item
    rivals: list[Item]


class StoredState(NamedTuple):
    """The tables that find an item by its number, and each item as JSON."""

    tables: list[Any]
    item: Callable[[int], bytes]

    @property
    def size(self) -> int:
        return len(self.tables[3])


class State:
    """`earlier` is the state that the handovers come after. Of its items, only those that are asked for are read.

    Handovers act on single items. Whoever asks is given twins as one item.
    """

    def __init__(self, handovers: Iterable[Handover], earlier: StoredState | None = None) -> None:
        tables, self._stored_item = earlier or StoredState([{}, {}, {}, "", [], [], []], bytes)
        by_id, open_items, replaced, statuses, completed, contested, twins = tables
        self._by_id: dict[str, int] = by_id
        self._open = OpenItems(open_items)
        self._replaced: dict[str, int] = replaced
        self._statuses = bytearray(statuses, "ascii")  # a letter for each item
        self._completed: list[int] = completed
        self._contested: set[int] = set(contested)
        self._twins: dict[int, list[int]] = {number: group for group in twins for number in group}
        self._singles: dict[int, Item] = {}
        self._shown_as_one: dict[int, Item] = {}
        self.extend(handovers)

    def extend(self, handovers: Iterable[Handover]) -> None:
        """They come after all that it holds."""
        self._changed: set[int] = set()
        self._closed_together: list[list[int]] = []
        for handover in in_order(handovers):
            self._apply(handover)
        self._shown_as_one.clear()
        self._sorted_ids: list[str] = []
        self._find_twins()

    def stored(self) -> StoredState:
        def item(number: int) -> bytes:
            return self._singles[number].stored() if number in self._singles else self._stored_item(number)

        twins = sorted(group for number, group in self._twins.items() if number == group[0])
        statuses, contested = self._statuses.decode(), sorted(self._contested)
        tables = [self._by_id, self._open.table, self._replaced, statuses, self._completed, contested, twins]
        return StoredState(tables, item)

    def _single(self, number: int) -> Item:
        if number not in self._singles:
            self._singles[number] = Item.revive(self.item, number, self._stored_item(number))
        return self._singles[number]

    def item(self, number: int) -> Item:
        if number not in self._twins:
            return self._single(number)
        group = self._twins[number]
        if group[0] not in self._shown_as_one:
            self._shown_as_one[group[0]] = Item.of_twins(list(map(self._single, group)))
        return self._shown_as_one[group[0]]

    @property
    def items(self) -> list[Item]:
        return list(dict.fromkeys(map(self.item, range(len(self._statuses)))))

    @property
    def open_items(self) -> list[Item]:
        numbers = (min(twins) for by_paths in self._open.table.values() for twins in by_paths.values())
        return list(map(self.item, sorted(numbers)))

    def count(self, name: str) -> int:
        return self._statuses.count(_LETTERS[name])

    def newest_first(self, name: str) -> Iterator[Item]:
        if name == "completed":
            yield from map(self.item, reversed(self._completed))
            return
        number = len(self._statuses)
        while (number := self._statuses.rfind(_LETTERS[name], 0, number)) >= 0:
            yield self.item(number)

    def section(self, name: str) -> list[Item]:
        """Open items come oldest first, and completed ones newest first."""
        return list(self.newest_first(name))[:: 1 if name == "completed" else -1]

    def with_id(self, item_id: str) -> Item | None:
        return self.item(self._by_id[item_id]) if item_id in self._by_id else None

    def starting_with(self, prefix: str) -> list[Item]:
        ids = self._sorted_ids = self._sorted_ids or sorted(self._by_id)
        later = (ids[at] for at in range(bisect_left(ids, prefix), len(ids)))
        named = takewhile(lambda item_id: item_id.startswith(prefix), later)
        return list(dict.fromkeys(self.item(self._by_id[item_id]) for item_id in named))

    def restated_by(self, entry: Entry) -> Item | None:
        """The open item that an entry of an open section means by its text."""
        return next(map(self.item, self._open.restated_by(entry.section, entry.text, entry.paths)), None)

    def closed_by(self, entry: Entry, replacing: Reference | None = None) -> list[Item]:
        """The open items that a closing entry, or one of an entry's Replaces, may mean by its text."""
        return [self.item(twins[0]) for twins in self._closed_by(entry, replacing)]

    def open_with_text(self, text: str) -> list[Item]:
        """They may be of any kind."""
        return [self.item(twins[0]) for twins in self._open.with_text(text)]

    @property
    def disagreements(self) -> list[Disagreement]:
        olds = dict.fromkeys(map(self.item, sorted(self._contested)))
        contested = ((item, [new for new in item.replaced_by if not new.closed]) for item in olds)
        return [Disagreement(item, rivals) for item, rivals in contested if len(rivals) > 1]

    def as_json(
        self, everything: bool = False, describe: Callable[[Item], dict[str, Any]] = Item.as_json
    ) -> dict[str, Any]:
        sections = {name: self.section(name) for name in STATE_SECTIONS}
        total = len(sections["completed"])
        sections["completed"] = sections["completed"][: None if everything else COMPLETED_SHOWN]
        return {
            **{name: list(map(describe, items)) for name, items in sections.items()},
            "completed_total": total,
            "disagreements": [
                {"replaced": old.as_json(), "rivals": [rival.as_json() for rival in rivals]}
                for old, rivals in self.disagreements
            ],
        }

    def _apply(self, handover: Handover) -> None:
        """The closings come first, so that a text can be closed and opened again in one handover."""
        entries = [entry for entry in handover.entries if entry.section in ITEM_SECTIONS]
        by_text = handover.named_by_text
        meant: list[list[Item]] = []
        replaced: list[list[Item]] = []
        for entry in entries:
            meant.append(self._close(handover, by_text, entry) if entry.section in CLOSING_SECTIONS else [])
            replaced.append([item for old in entry.replaces for item in self._close(handover, by_text, entry, old)])
        for entry, closed, olds in zip(entries, meant, replaced, strict=True):
            item = (closed or self._restate(handover, by_text, entry))[0]
            for old in olds:
                if item.replace(old):
                    self._contested.add(old.number)

    def _closed_by(self, entry: Entry, replacing: Reference | None) -> list[list[int]]:
        if replacing:
            return self._open.closed_by("replaced", replacing.text, entry.paths, entry.section)
        return self._open.closed_by(entry.section, entry.text, entry.paths)

    def _close(
        self, handover: Handover, by_text: frozenset[str], entry: Entry, replacing: Reference | None = None
    ) -> list[Item]:
        item_id, text = replacing or (entry.id, entry.text)
        is_by_text = self._is_by_text(handover, by_text, item_id)
        matches = self._closed_by(entry, replacing) if is_by_text else []
        groups = list(filter(None, (self._in_view(handover, item_id, twins) for twins in matches)))
        if replacing and is_by_text and not groups and normalise(text) in self._replaced:
            # Two branches that replace one decision by its text disagree, though the second finds it already closed.
            groups = [[self._replaced[normalise(text)]]]
        outcome, details = ("replaced", {}) if replacing else (entry.section, entry.details)
        mention = Mention(handover.id, handover.written, outcome, text, details, (), handover.seen_of(item_id))
        items = []
        for group in groups or [[]]:
            twins = self._meant(handover, item_id, group)
            if outcome != "completed" and "started" in handover.front and mention.seen is None and not is_by_text:
                twins = list(dict.fromkeys([*twins, *self._opened_with(twins[0], handover)]))
            were_open = [twin for twin in twins if not twin.closed]
            self._tell(twins, mention)
            if closed := sorted(twin.number for twin in were_open if twin.closed and twin.kind == twins[0].kind):
                self._note_closing(closed, outcome)
            items += twins
        if replacing:
            self._replaced[normalise(items[0].text)] = items[0].number
        return items

    def _opened_with(self, item: Item, closing: Handover) -> list[Item]:
        """The open items of other kinds that one handover opened with the same text. Format 1 showed them as one."""
        if not item.mentions or item.mentions[0].handover == closing.id:
            return []
        namesakes = (self._single(number) for twins in self._open.with_text(item.text) for number in twins)
        return [other for other in namesakes if other.mentions[0].handover == item.mentions[0].handover]

    def _note_closing(self, numbers: list[int], outcome: str) -> None:
        if len(numbers) > 1:
            self._closed_together.append(numbers)
        if outcome == "completed":
            self._completed.append(numbers[0])

    def _restate(self, handover: Handover, by_text: frozenset[str], entry: Entry) -> list[Item]:
        is_by_text = self._is_by_text(handover, by_text, entry.id)
        group = self._open.restated_by(entry.section, entry.text, entry.paths) if is_by_text else []
        twins = self._meant(handover, entry.id, self._in_view(handover, entry.id, group))
        said = entry.section, entry.text, entry.details, entry.paths, handover.seen_of(entry.id)
        mention = Mention(handover.id, handover.written, *said)
        if len(twins) > 1 and all(twin.kind for twin in twins):
            mention = mention._replace(repeats=Item.repeated_among(twins, mention))
        self._tell(twins, mention)
        return twins

    def _is_by_text(self, handover: Handover, by_text: frozenset[str], item_id: str) -> bool:
        """An id that its author saw, and that nothing has now, was derived from text that has since been formatted."""
        return item_id not in self._by_id and (item_id in by_text or bool(handover.seen_of(item_id)))

    def _in_view(self, handover: Handover, item_id: str, numbers: list[int]) -> list[int]:
        """Those of the items with a mention's text that its author could see."""
        seen = handover.seen_of(item_id)
        if seen is None:
            return numbers
        sources = {*seen, source_name(handover.id)}
        return [number for number in numbers if any(each.source in sources for each in self._single(number).mentions)]

    def _meant(self, handover: Handover, item_id: str, found_by_text: list[int]) -> list[Item]:
        """The item that a mention names, and then those of its twins that its author saw."""
        if item_id not in self._by_id and found_by_text:
            self._by_id[item_id] = found_by_text[0]
            self._single(found_by_text[0]).ids.append(item_id)
        elif item_id not in self._by_id:
            number = self._by_id[item_id] = len(self._statuses)
            self._singles[number] = Item(self.item, number, item_id)
            self._statuses.append(_LETTERS[""])
        item = self._single(found_by_text[0] if found_by_text else self._by_id[item_id])
        if handover.seen_of(item_id) is not None:
            named = (self._by_id[other] for other in handover.twins_of(item_id) if other in self._by_id)
            twins = [*found_by_text, *named]
        elif (like := _likeness(item)) and not item.was_seen_in(handover.id):
            twins = self._open.twins(like)
        else:
            twins = []
        return list(map(self._single, dict.fromkeys([item.number, *twins])))

    def _tell(self, items: Sequence[Item], mention: Mention) -> None:
        for item in items:
            before = _likeness(item)
            item.add(mention)
            after = _likeness(item)
            if before and before != after:
                self._open.remove(before, item.number)
            if after and before != after:
                self._open.add(after, item.number)
            self._changed.add(item.number)

    def _find_twins(self) -> None:
        """Among the items that have changed. Twins that were closed together stay together."""
        loose = set(self._changed)
        for group in {id(self._twins[number]): self._twins[number] for number in loose & self._twins.keys()}.values():
            if self._statuses[group[0]] not in map(_LETTERS.get, (*CLOSING_SECTIONS, "replaced")):
                loose.update(group)
                for number in group:
                    del self._twins[number]
        likes = set(filter(None, (_likeness(self._single(number)) for number in loose)))
        for group in (*map(self._open.twins, likes), *self._closed_together):
            if len(group) > 1:
                self._twins.update(dict.fromkeys(group, group))
                loose.update(group)
        for number in loose:
            item = self.item(number)
            self._statuses[number] = _LETTERS[item.status if item.number == number else ""]


def _likeness(item: Item) -> tuple[str, str, str] | None:
    return likeness(item.kind, item.text, item.paths) if item.kind and not item.closed else None
