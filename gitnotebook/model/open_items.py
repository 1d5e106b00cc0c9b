"""Finding open items by their text. Text names an item only within its kind and its paths: see docs/format.md."""

from collections.abc import Sequence

from gitnotebook.text import normalise

# The kinds that a closing may mean by a text, in the order in which they are tried.
_CLOSED_BY = {
    "completed": ("task", "goals"),
    "dropped": ("task", "goals", "dependencies", "decisions", "constraints"),
    "replaced": ("decisions", "constraints", "dependencies", "goals", "task"),
}


def kind_of(section: str) -> str:
    """A task is the same task whether or not it is blocked."""
    return "task" if section in ("pending", "blocked") else section


def _spelling(text: str) -> str:
    """Formatters swap the two marks of emphasis."""
    return normalise(text).replace("*", "_")


def likeness(section: str, text: str, paths: Sequence[str]) -> tuple[str, str, str]:
    """Open items for which this is equal are twins."""
    return _spelling(text), kind_of(section), "\n".join(sorted(set(paths)))


class OpenItems:
    """The numbers of the open items, by text and kind, and then by paths. Each list of numbers is a set of twins."""

    def __init__(self, table: dict[str, dict[str, list[int]]]) -> None:
        self.table = table

    def add(self, like: tuple[str, str, str], number: int) -> None:
        text, kind, paths = like
        self.table.setdefault(f"{kind} {text}", {}).setdefault(paths, []).append(number)

    def remove(self, like: tuple[str, str, str], number: int) -> None:
        text, kind, paths = like
        by_paths = self.table[f"{kind} {text}"]
        by_paths[paths].remove(number)
        if not by_paths[paths]:
            del by_paths[paths]
        if not by_paths:
            del self.table[f"{kind} {text}"]

    def twins(self, like: tuple[str, str, str]) -> list[int]:
        text, kind, paths = like
        return sorted(self.table.get(f"{kind} {text}", {}).get(paths, ()))

    def restated_by(self, section: str, text: str, paths: Sequence[str]) -> list[int]:
        """The twins that an open mention means. One that gives no paths may mean the only item with its text."""
        text, kind, wanted = likeness(section, text, paths)
        by_paths = self.table.get(f"{kind} {text}", {})
        if not paths and len(by_paths) == 1:
            (wanted,) = by_paths
        return sorted(by_paths.get(wanted, ()))

    def closed_by(self, outcome: str, text: str, paths: Sequence[str] = (), section: str = "") -> list[list[int]]:
        """Each set of twins that a closing may mean. `paths` and `section` are those of the entry that says it."""
        text, own_kind, wanted = likeness(section, text, paths)
        for kind in (own_kind, *_CLOSED_BY[outcome]):
            if by_paths := self.table.get(f"{kind} {text}"):
                return [sorted(by_paths[wanted])] if paths and wanted in by_paths else [*map(sorted, by_paths.values())]
        return []

    def with_text(self, text: str) -> list[list[int]]:
        """Each set of twins with the text, of whatever kind."""
        by_kind = (self.table.get(f"{kind} {_spelling(text)}", {}) for kind in _CLOSED_BY["dropped"])
        return [sorted(twins) for by_paths in by_kind for twins in by_paths.values()]
