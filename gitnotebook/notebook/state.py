"""The state: the fold of the handovers. It depends on the set of them, never on the order they arrived in."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitnotebook.notebook.handover import Entry, Handover, Reference
from gitnotebook.notebook.vocabulary import CLOSING_SECTIONS, ITEM_SECTIONS, STATE_SECTIONS
from gitnotebook.text import normalise, utc

COMPLETED_SHOWN = 20


class Mention(NamedTuple):
    """What one handover did to an item: put it in a section, or replaced it."""

    handover: str
    time: int
    outcome: str


class Item:
    """A goal, task, decision, constraint or dependency, as all the handovers leave it."""

    def __init__(self, item_id: str, text: str) -> None:
        self.ids = [item_id]
        self.text = text
        self.kind = ""  # the section of its last open mention
        self.closed = ""  # "completed", "dropped" or "replaced"
        self.details: dict[str, str] = {}
        self.paths: tuple[str, ...] = ()
        self.replaces: list[Item] = []
        self.replaced_by: list[Item] = []
        self.mentions: list[Mention] = []
        self.since = 0  # when it reached its present status

    def __repr__(self) -> str:
        return f"<{self.status} {self.id}: {self.text}>"

    @property
    def id(self) -> str:
        return self.ids[0]

    @property
    def status(self) -> str:
        return self.closed or self.kind

    @property
    def outline(self) -> tuple[object, ...]:
        """What it says, to compare the same item in two states."""
        return self.status, self.text, self.details, self.paths

    def as_json(self) -> dict[str, Any]:
        optional = {
            **self.details,
            "paths": list(self.paths),
            "replaces": [{"id": old.id, "text": old.text} for old in self.replaces],
            "replaced_by": [{"id": new.id, "text": new.text} for new in self.replaced_by],
            "aliases": self.ids[1:],
        }
        given = {key: value for key, value in optional.items() if value}
        return {"id": self.id, "text": self.text, **given, "since": utc(self.since)}


class Disagreement(NamedTuple):
    replaced: Item
    rivals: list[Item]


class State:
    def __init__(self, handovers: Iterable[Handover]) -> None:
        self.items: list[Item] = []
        self._by_id: dict[str, Item] = {}
        self._open: dict[str, list[Item]] = {}
        self._replaced: dict[str, Item] = {}
        self._completed: list[Item] = []
        for handover in sorted(handovers, key=lambda handover: handover.order):
            self._apply(handover)

    def section(self, name: str) -> list[Item]:
        """Open items come oldest first, and completed ones newest first."""
        return self._completed[::-1] if name == "completed" else [item for item in self.items if item.status == name]

    def with_id(self, item_id: str) -> Item | None:
        return self._by_id.get(item_id)

    def starting_with(self, prefix: str) -> list[Item]:
        return list(dict.fromkeys(item for item_id, item in self._by_id.items() if item_id.startswith(prefix)))

    def open_with_text(self, text: str) -> Item | None:
        return next(iter(self._open.get(normalise(text), ())), None)

    @property
    def disagreements(self) -> list[Disagreement]:
        contested = ((item, [new for new in item.replaced_by if not new.closed]) for item in self.items)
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
                if old not in item.replaces and old is not item:
                    item.replaces.append(old)
                    old.replaced_by.append(item)

    def _identify(self, item_id: str, text: str, otherwise: Item | None = None) -> Item:
        item = self._by_id.get(item_id) or self.open_with_text(text) or otherwise
        if item is None:
            item = Item(item_id, text)
            self.items.append(item)
        elif item_id not in self._by_id:
            item.ids.append(item_id)
        self._by_id[item_id] = item
        item.text = item.text or text
        return item

    def _replace(self, old: Reference, mention: Mention) -> Item:
        # Two branches that replace one decision by its text disagree, though the second finds it already closed.
        item = self._identify(old.id, old.text, self._replaced.get(normalise(old.text)) if old.text else None)
        self._close(item, mention)
        self._replaced[normalise(item.text)] = item
        return item

    def _close(self, item: Item, mention: Mention) -> None:
        item.mentions.append(mention)
        if item.closed:
            return
        self._forget_text(item)
        item.closed, item.since = mention.outcome, mention.time
        item.details.pop("on", None)
        if item.closed == "completed":
            self._completed.append(item)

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
        self._open.setdefault(normalise(item.text), []).append(item)

    def _forget_text(self, item: Item) -> None:
        if item.kind:
            self._open[normalise(item.text)].remove(item)
