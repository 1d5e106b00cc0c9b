"""One item of the state."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from gitnotebook.text import utc


class Mention(NamedTuple):
    """What one handover did to an item: put it in a section, or replaced it."""

    handover: str
    time: int
    outcome: str


class Item:
    """A goal, task, decision, constraint or dependency, as all the handovers leave it."""

    def __init__(self, others: Callable[[int], "Item"], number: int, item_id: str, text: str) -> None:
        self._others = others  # by number, so that an item is read only when it is reached
        self.number = number  # its place among the state's items
        self.ids = [item_id]
        self.text = text
        self.kind = ""  # the section of its last open mention
        self.closed = ""  # "completed", "dropped" or "replaced"
        self.details: dict[str, str] = {}
        self.paths: tuple[str, ...] = ()
        self.mentions: list[Mention] = []
        self.since = 0  # when it reached its present status
        self._replaces: list[int] = []
        self._replaced_by: list[int] = []

    @classmethod
    def revive(cls, others: Callable[[int], "Item"], number: int, stored: bytes) -> "Item":
        ids, text, kind, closed, details, paths, mentions, since, replaces, replaced_by = json.loads(stored)
        item = cls(others, number, "", text)
        item.ids, item.kind, item.closed, item.details, item.paths = ids, kind, closed, details, tuple(paths)
        item.mentions, item.since = list(map(Mention._make, mentions)), since
        item._replaces, item._replaced_by = replaces, replaced_by
        return item

    def stored(self) -> bytes:
        said = self.ids, self.text, self.kind, self.closed, self.details, self.paths, self.mentions, self.since
        return json.dumps([*said, self._replaces, self._replaced_by], separators=(",", ":")).encode()

    @property
    def replaces(self) -> list["Item"]:
        return list(map(self._others, self._replaces))

    @property
    def replaced_by(self) -> list["Item"]:
        return list(map(self._others, self._replaced_by))

    def replace(self, old: "Item") -> None:
        if old.number not in self._replaces and old is not self:
            self._replaces.append(old.number)
            old._replaced_by.append(self.number)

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
