"""What a handover says of an item, and which of the things said of it still stand. See docs/format.md."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitnotebook.notebook.handover import short_id
from gitnotebook.text import joined

# What can be said of an item, beside its details. The place is its section, together with what blocks it.
PLACE, TEXT, PATHS = "place", "text", "paths"


def source_name(handover_id: str) -> str:
    """How `seen` names a handover: in one word."""
    return "_".join(short_id(handover_id).split())


class Mention(NamedTuple):
    """What one handover did to an item: put it in a section, or replaced it.

    `seen` has the short ids of the handovers whose mentions its author saw. With None, that is all before it.
    """

    handover: str
    time: int
    outcome: str
    text: str
    details: dict[str, str]
    paths: tuple[str, ...] = ()
    seen: tuple[str, ...] | None = None

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Mention":
        handover, time, outcome, text, details, paths, seen = plain
        return cls(handover, time, outcome, text, details, tuple(paths), None if seen is None else tuple(seen))

    @property
    def source(self) -> str:
        return source_name(self.handover)

    @property
    def closes(self) -> bool:
        return self.outcome in ("completed", "dropped", "replaced")


def reconciled(aspect: str, values: Sequence[Any]) -> Any:
    """One value from those that were given apart, oldest first. Only a wording can give way to another."""
    if len(values) == 1 or aspect == TEXT:
        return values[-1]
    if aspect == PATHS:
        return tuple(dict.fromkeys(path for paths in values for path in paths))
    if aspect == PLACE:
        causes = [on for section, on in values if section == "blocked"]
        return ("blocked", joined(causes)) if causes else values[-1]
    return joined(values)


class _Change(NamedTuple):
    value: Any
    overrides: tuple[str, ...]


class Aspect:
    """One thing about an item, such as its place or its Context. Branches may leave it with several values."""

    __slots__ = ("_changes", "_name", "standing")

    def __init__(self, name: str) -> None:
        self._name = name
        self._changes: dict[str, _Change] = {}
        self.standing: dict[str, Any] = {}  # by the handover that gave it

    def tell(self, value: Any, mention: Mention) -> None:
        """The value overrides those that its author saw. To repeat what one saw is to change nothing."""
        source = mention.source
        if mention.seen is None:
            known, in_view = list(self.standing), list(self.standing.values())
        else:
            known = [other for other in (*mention.seen, source) if other in self._changes]
            overridden = {old for other in known for old in self._changes[other].overrides if old != other}
            in_view = [self._changes[other].value for other in known if other not in overridden]
        if in_view and reconciled(self._name, in_view) == value:
            return
        for other in known:
            self.standing.pop(other, None)
        self.standing[source] = value
        self._changes[source] = _Change(value, tuple(known))
