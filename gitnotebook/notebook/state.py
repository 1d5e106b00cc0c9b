"""The state: the fold of the handovers. It depends on the set of them, never on the order they arrived in."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from gitnotebook.notebook.handover import Entry, Handover, Reference, in_order
from gitnotebook.notebook.item import Item, Mention
from gitnotebook.notebook.vocabulary import CLOSING_SECTIONS, ITEM_SECTIONS, STATE_SECTIONS
from gitnotebook.text import normalise

COMPLETED_SHOWN = 20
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
    """`earlier` is the state that the handovers come after. Of its items, only those that are asked for are read."""

    def __init__(self, handovers: Iterable[Handover], earlier: StoredState | None = None) -> None:
        tables, self._stored_item = earlier or StoredState([{}, {}, {}, "", [], []], bytes)
        self._items: dict[int, Item] = {}
        self._by_id: dict[str, int] = tables[0]
        self._open: dict[str, list[int]] = tables[1]
        self._replaced: dict[str, int] = tables[2]
        self._statuses = bytearray(tables[3], "ascii")  # a letter for each item
        self._completed: list[int] = tables[4]
        self._contested: list[int] = tables[5]
        for handover in in_order(handovers):
            self._apply(handover)

    def stored(self) -> StoredState:
        def item(number: int) -> bytes:
            return self._items[number].stored() if number in self._items else self._stored_item(number)

        tables = [self._by_id, self._open, self._replaced, self._statuses.decode(), self._completed, self._contested]
        return StoredState(tables, item)

    def item(self, number: int) -> Item:
        if number not in self._items:
            self._items[number] = Item.revive(self.item, number, self._stored_item(number))
        return self._items[number]

    @property
    def items(self) -> list[Item]:
        return list(map(self.item, range(len(self._statuses))))

    @property
    def open_items(self) -> list[Item]:
        return list(map(self.item, sorted(number for numbers in self._open.values() for number in numbers)))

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
        numbers = (number for item_id, number in self._by_id.items() if item_id.startswith(prefix))
        return list(map(self.item, dict.fromkeys(numbers)))

    def open_with_text(self, text: str) -> Item | None:
        return next(map(self.item, self._open.get(normalise(text), ())), None)

    @property
    def disagreements(self) -> list[Disagreement]:
        olds = map(self.item, sorted(self._contested))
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
        entries = [entry for entry in handover.entries if entry.section in ITEM_SECTIONS]
        handover_id = handover.id

        def mention(outcome: str) -> Mention:
            return Mention(handover_id, handover.written, outcome)

        replaced: list[list[Item]] = []
        for entry in entries:
            if entry.section in CLOSING_SECTIONS:
                item = self._identify(entry.id, entry.text)
                self._close(item, mention(entry.section))
                item.details |= {key: value for key, value in entry.details.items() if key != "on"}
            replaced.append([self._replace(old, mention("replaced")) for old in entry.replaces])
        for entry, olds in zip(entries, replaced, strict=True):
            item = self._identify(entry.id, entry.text)
            if entry.section not in CLOSING_SECTIONS:
                self._restate(item, entry, mention(entry.section))
            for old in olds:
                item.replace(old)
                if len(old.replaced_by) > 1 and old.number not in self._contested:
                    self._contested.append(old.number)

    def _identify(self, item_id: str, text: str, otherwise: Item | None = None) -> Item:
        item = self.with_id(item_id) or self.open_with_text(text) or otherwise
        if item is None:
            item = self._items[len(self._statuses)] = Item(self.item, len(self._statuses), item_id, text)
            self._statuses.append(_LETTERS[""])
        elif item_id not in self._by_id:
            item.ids.append(item_id)
        self._by_id[item_id] = item.number
        item.text = item.text or text
        return item

    def _replace(self, old: Reference, mention: Mention) -> Item:
        # Two branches that replace one decision by its text disagree, though the second finds it already closed.
        earlier = self._replaced.get(normalise(old.text)) if old.text else None
        item = self._identify(old.id, old.text, None if earlier is None else self.item(earlier))
        self._close(item, mention)
        self._replaced[normalise(item.text)] = item.number
        return item

    def _close(self, item: Item, mention: Mention) -> None:
        item.mentions.append(mention)
        if item.closed:
            return
        self._forget_text(item)
        item.closed, item.since = mention.outcome, mention.time
        self._statuses[item.number] = _LETTERS[item.closed]
        item.details.pop("on", None)
        if item.closed == "completed":
            self._completed.append(item.number)

    def _restate(self, item: Item, entry: Entry, mention: Mention) -> None:
        item.mentions.append(mention)
        if item.closed:
            item.kind = item.kind or entry.section
            item.details = {key: value for key, value in entry.details.items() if key != "on"} | item.details
            return
        self._forget_text(item)
        if item.kind != entry.section:
            item.since = mention.time
        item.kind, item.text, item.paths = entry.section, entry.text, entry.paths or item.paths
        item.details |= entry.details
        if item.kind != "blocked":
            item.details.pop("on", None)
        self._statuses[item.number] = _LETTERS[item.kind]
        self._open.setdefault(normalise(item.text), []).append(item.number)

    def _forget_text(self, item: Item) -> None:
        if item.kind:
            text = normalise(item.text)
            self._open[text].remove(item.number)
            if not self._open[text]:
                del self._open[text]
