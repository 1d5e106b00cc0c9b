"""Describe a field note, and number the notes of a notebook."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitnotebook.errors import UsageError
from gitnotebook.model.layout import stem
from gitnotebook.model.path_patterns import PathPatterns
from gitnotebook.text import joined

KINDS = ("bug", "workaround", "pattern", "antipattern", "constraint")
REGEX_TRIGGERS = ("commands", "errors", "forbid")
TRIGGERS = ("paths", *REGEX_TRIGGERS)
# An amendment lists under this key the parts that it replaces, where otherwise it would add to them.
REVISES = "revises"


def as_strings(value: object) -> list[str]:
    """Return a string or a list of strings as a list. Anything else is for the schema to report."""
    return [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str) and text]


class Note(NamedTuple):
    path: str
    number: int
    suffix: str
    rule: str
    episode: str
    front: dict[str, Any]
    paths: PathPatterns
    amendments: Sequence[str] = ()  # These are the paths of the amendments that have been applied.

    @classmethod
    def revive(cls, plain: Sequence[Any]) -> "Note":
        path, number, suffix, rule, episode, front, paths, _ = plain
        return cls(path, number, suffix, rule, episode, front, PathPatterns.revive(paths))

    @property
    def id(self) -> str:
        return f"{self.number}-{self.suffix}"

    def field(self, key: str) -> str:
        return " ".join(as_strings(self.front.get(key)))

    def trigger(self, name: str) -> list[str]:
        return as_strings(self.front.get(name))

    @property
    def is_retired(self) -> bool:
        return self.field("retired").lower() not in ("", "false", "no")

    @property
    def is_always_shown(self) -> bool:
        return self.field("always").lower() in ("true", "yes")

    @property
    def newest_file(self) -> str:
        return self.amendments[-1] if self.amendments else self.path

    def amended_by(self, amendment: "Note") -> "Note":
        """Apply an amendment.

        It only adds, except to the parts that it revises, which it replaces.
        """
        revised = amendment.trigger(REVISES)
        front = {key: value for key, value in self.front.items() if key not in revised}
        for name in TRIGGERS:
            if amendment.trigger(name):
                front[name] = list(dict.fromkeys([*as_strings(front.get(name)), *amendment.trigger(name)]))
        front |= {key: amendment.field(key) for key in ("kind", "always", "confirmed") if amendment.field(key)}
        if amendment.is_retired and not self.is_retired:
            front |= {key: amendment.field(key) for key in ("retired", "why", "replaced_by") if amendment.field(key)}
        elif amendment.is_retired:
            front["why"] = joined([self.field("why"), amendment.field("why")])
            successors = f"{self.field('replaced_by')} {amendment.field('replaced_by')}".split()
            if successors:
                front["replaced_by"] = " ".join(dict.fromkeys(successors))
        episode = "" if "episode" in revised else self.episode
        if amendment.episode not in episode:
            episode = f"{episode}\n\n{amendment.episode}".strip()
        earlier_rules = () if "paths" in revised else self.paths.rules
        rules = tuple(dict.fromkeys([*earlier_rules, *amendment.paths.rules]))
        return self._replace(
            rule=amendment.rule if "rule" in revised else self.rule,
            episode=episode,
            front=front,
            paths=PathPatterns(tuple(as_strings(front.get("paths"))), rules),
            amendments=tuple(dict.fromkeys([*self.amendments, amendment.path])),
        )


def amendment_mark(path: str) -> str:
    """Return the random end of an amendment's name, by which a later one says that it had seen it."""
    return stem(path).rpartition("-")[2]


def _amended(note: Note, amendments: Sequence[Note]) -> Note:
    """Apply amendments in order. What another branch added outlives a revision whose author could not see it."""
    additions: list[Note] = []
    for amendment in amendments:
        note = note.amended_by(amendment)
        if not amendment.trigger(REVISES):
            additions.append(amendment)
            continue
        seen = amendment.field("seen").split()
        additions = [addition for addition in additions if amendment_mark(addition.path) not in seen]
        for addition in additions:
            note = note.amended_by(addition)
    return note


class Notes:
    """Hold all the notes of a notebook in the order of their numbers, with their amendments applied."""

    def __init__(self, notes: Sequence[Note], amendments: Sequence[Note] = ()) -> None:
        of_note: dict[str, list[Note]] = {}
        for amendment in sorted(amendments, key=lambda amendment: amendment.path):
            of_note.setdefault(amendment.id, []).append(amendment)
        amended = (_amended(note, of_note.get(note.id, ())) for note in notes)
        self._notes = sorted(amended, key=lambda note: (note.number, note.suffix, note.path))
        self._uses = Counter(note.number for note in notes)

    def __iter__(self) -> Iterator[Note]:
        return iter(self._notes)

    @property
    def active(self) -> list[Note]:
        return [note for note in self._notes if not note.is_retired]

    @property
    def next_number(self) -> int:
        return max(self._uses, default=0) + 1

    def label(self, note: Note) -> str:
        """Return `#7`, or `#7-m2x8` where two branches both minted a 7."""
        return f"#{note.number}" if self._uses[note.number] <= 1 else f"#{note.id}"

    def named(self, reference: str) -> list[Note]:
        found = re.fullmatch(r"#?(\d{1,9})(?:-([0-9a-z]{4}))?", reference.strip())
        if not found:
            return []
        return [note for note in self._notes if note.number == int(found[1]) and found[2] in (None, note.suffix)]

    def find(self, reference: str) -> Note:
        notes = self.named(reference)
        if not notes:
            raise UsageError(f"there is no note {reference}", "List them with: git quaderno note list --all")
        if len(notes) > 1:
            choices = "".join(f"\n  {note.id}  {note.rule}" for note in notes)
            raise UsageError(f"more than one note is numbered {reference}", f"Name one of these:{choices}")
        return notes[0]

    def as_json(self, note: Note) -> dict[str, Any]:
        retired = {key: note.field(key) for key in ("retired", "why", "replaced_by")} if note.is_retired else {}
        return {
            "kind": "note",
            "number": note.number,
            "id": note.id,
            "label": self.label(note),
            "text": note.rule,
            "episode": note.episode,
            "note_kind": note.field("kind").lower() or None,
            "created": note.field("created") or None,
            "confirmed": note.field("confirmed") or None,
            "always": note.is_always_shown,
            "path": note.path,
            **{name: note.trigger(name) for name in TRIGGERS},
            **{key: retired.get(key) or None for key in ("retired", "why", "replaced_by")},
        }
