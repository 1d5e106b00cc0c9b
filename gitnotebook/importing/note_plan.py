"""The notes that lessons become: which are new, which have changed, and what each is numbered."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from gitnotebook.credentials import masked
from gitnotebook.importing.field_notes import note_body
from gitnotebook.importing.material import DIGEST_KEY, Lesson
from gitnotebook.importing.sources import Source
from gitnotebook.notebook.escaping import escape_heading
from gitnotebook.notebook.ids import derived_id, digest
from gitnotebook.notebook.markdown import parse_blocks, prose
from gitnotebook.notebook.note import Note
from gitnotebook.notebook.store import Store
from gitnotebook.recording.notes import note_path
from gitnotebook.recording.rendering import closed_lines, front_matter_lines
from gitnotebook.text import normalise, utc


class PlannedNote(NamedTuple):
    """`wanted` is the number that it had in its source."""

    path: str
    text: str
    number: int
    wanted: int | None
    rule: str
    is_update: bool = False


def _fingerprint(rule: str, episode: str) -> str:
    return digest(f"{normalise(rule)}\n{normalise(episode)}", 16)


def _fingerprint_of(lesson: Lesson) -> str:
    lines = masked(lesson.body).split("\n")
    return _fingerprint(masked(lesson.rule), prose(lines, parse_blocks("", lines)))


def _text(front: dict[str, object], rule: str, body: str) -> str:
    return masked("\n".join([*front_matter_lines(front), f"# {escape_heading(rule)}", *["", body] * bool(body), ""]))


class NotePlanner:
    """A lesson is known by its words, as a note has them now or had them when it was imported."""

    def __init__(self, store: Store, now: int, lessons: Iterable[Lesson]) -> None:
        self._store = store
        self._now = now
        self._by_words = {note.field(DIGEST_KEY): note for note in store.notes}
        self._by_words |= {_fingerprint(note.rule, note.episode): note for note in store.notes}
        self._planned: set[str] = set()
        self._used = {note.number for note in store.notes}
        # Lessons with no number, or one that is taken, come after all that can keep theirs.
        self._spare = count(max([0, *self._used, *(lesson.number or 0 for lesson in lessons)]) + 1)

    def plan(self, source: Source, lessons: Sequence[Lesson]) -> list[PlannedNote]:
        prints = list(map(_fingerprint_of, lessons))
        printed = {f"{lesson.number}-{lesson.suffix}" for lesson in lessons}
        outdated = [
            note
            for note in self._store.notes
            if (note.field("imported") == source.name or note.id in printed) and note.field(DIGEST_KEY) not in prints
        ]
        planned: list[PlannedNote] = []
        fresh = []
        for lesson, fingerprint in zip(lessons, prints, strict=True):
            note = self._same_note(lesson, fingerprint)
            if note:
                planned += self._retirement(source, note, lesson)
            elif note := next((old for old in outdated if normalise(old.rule) == normalise(lesson.rule)), None):
                outdated.remove(note)
                planned.append(self._update(note, lesson, fingerprint))
            elif fingerprint + lesson.suffix not in self._planned:
                self._planned.add(fingerprint + lesson.suffix)
                fresh.append((lesson, fingerprint))
        return [*planned, *self._new_notes(source, fresh)]

    def _same_note(self, lesson: Lesson, fingerprint: str) -> Note | None:
        """A printed note is also the same as its original, if that has only grown since."""
        twins = (note for note in self._store.notes if note.suffix == lesson.suffix)
        is_same = (note for note in twins if normalise(note.rule) == normalise(lesson.rule))
        same = next((note for note in is_same if normalise(lesson.body) in self._body_of(note)), None)
        return self._by_words.get(fingerprint) or same

    def _body_of(self, note: Note) -> str:
        return normalise(note_body(note.path, self._store.content(note.path)))

    def _retirement(self, source: Source, note: Note, lesson: Lesson) -> Iterator[PlannedNote]:
        if "retired" in lesson.front and "retired" not in note.front and note.field("imported") == source.name:
            body = note_body(note.path, self._store.content(note.path))
            text = _text(lesson.front | note.front, note.rule, body)
            yield PlannedNote(note.path, text, note.number, None, note.rule, is_update=True)

    def _update(self, note: Note, lesson: Lesson, fingerprint: str) -> PlannedNote:
        """The new text replaces the old, unless someone has edited the note. Then it follows it."""
        body = lesson.body
        if _fingerprint(note.rule, note.episode) != note.field(DIGEST_KEY):
            edited = note_body(note.path, self._store.content(note.path))
            body = "\n".join([*closed_lines(edited.split("\n")), "", body]).strip()
        text = _text(lesson.front | note.front | {DIGEST_KEY: fingerprint}, note.rule, body)
        return PlannedNote(note.path, text, note.number, None, note.rule, is_update=True)

    def _new_notes(self, source: Source, fresh: Sequence[tuple[Lesson, str]]) -> Iterator[PlannedNote]:
        before = set(self._used)
        numbers = []
        for lesson, _ in fresh:
            # Two printed notes may share a number, as they did where they came from.
            is_free = lesson.number not in (before if lesson.suffix else self._used)
            numbers.append(lesson.number if lesson.number is not None and is_free else next(self._spare))
            self._used.add(numbers[-1])
        pairs = list(zip(fresh, numbers, strict=True))
        moved = {f"{one.number}-{one.suffix}": f"{number}-{one.suffix}" for (one, _), number in pairs if one.suffix}
        for (lesson, fingerprint), number in pairs:
            provenance = {"imported": source.name, DIGEST_KEY: fingerprint}
            front = lesson.front if lesson.suffix else {"created": utc(self._now), **lesson.front, **provenance}
            if isinstance(successor := front.get("replaced_by"), str):
                front = front | {"replaced_by": re.sub(r"\d+-\w+", lambda old: moved.get(old[0], old[0]), successor)}
            path = note_path(number, lesson.suffix or derived_id(fingerprint, length=4), masked(lesson.rule))
            yield PlannedNote(path, _text(front, lesson.rule, lesson.body), number, lesson.number, lesson.rule)
