"""Lessons that enforce themselves: the lines that a note's `forbid` keeps out of the project."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from gitnotebook.errors import Finding
from gitnotebook.git.content import AddedLine
from gitnotebook.model.layout import in_notebook, is_part_of_note
from gitnotebook.model.note import Note
from gitnotebook.model.regexes import FAULTS, PATIENCE, TimeLimit, TooSlowError
from gitnotebook.store.sources import BlobSource
from gitnotebook.store.store import Store
from gitnotebook.text import clip

_MOST_LINES = 10


def _forbidding_notes(store: Store) -> tuple[list[tuple[str, Note]], list[str]]:
    """Each with its label, and then the paths of those that may be such notes and cannot be read.

    They are cached by the notes' blob ids, so that a commit does not read them all.
    """
    assert isinstance(store.source, BlobSource)
    blobs = [(path, blob.id) for path, blob in store.source.files.items() if is_part_of_note(path)]
    if not blobs:
        return [], []

    def find() -> tuple[list[tuple[str, Note]], list[str]]:
        notes = [(store.notes.label(note), note) for note in store.notes.active if note.trigger("forbid")]
        broken = store.source.read(list(filter(is_part_of_note, store.unreadable)))
        return notes, [path for path, content in broken.items() if isinstance(content, bytes) and b"forbid" in content]

    cache = store.cache("forbid")
    found, unreadable = cache.get("", repr(blobs).encode(), find)
    cache.save()
    return [(label, Note.revive(note)) for label, note in found], unreadable


def forbidden_lines(store: Store, changed: Sequence[str], diff: Callable[[], Iterable[AddedLine]]) -> Iterator[Finding]:
    """`store` holds the notes. The diff is made only if some note is about a changed file."""
    code = [path for path in changed if not in_notebook(path)]
    notes, unreadable = _forbidding_notes(store) if code else ([], [])
    for path in unreadable:
        problem = "this note cannot be read, so its `forbid` pattern was not applied"
        yield Finding(path, 1, "not-applied", problem, "See why: git quaderno check", "warning")
    covered = [
        (label, note, {path for path in code if not note.paths or note.paths.match(path)}) for label, note in notes
    ]
    added = list(diff()) if any(paths for _, _, paths in covered) else []
    for label, note, paths in covered:
        lines = [line for line in added if line.path in paths]
        try:
            with TimeLimit(PATIENCE + len(lines) / 100_000):
                patterns = [re.compile(pattern) for pattern in note.trigger("forbid")] if lines else []
                hits = [line for line in lines if any(pattern.search(line.text) for pattern in patterns)]
        except (*FAULTS, TooSlowError):
            problem = "its `forbid` pattern is broken or too slow, so it was not applied"
            yield Finding(note.path, 1, "bad-regex", problem, "Simplify it.", "warning")
            continue
        retire = f"If the rule no longer holds: git quaderno note retire {label[1:]} --why 'WHY'"
        for position, line in enumerate(hits[:_MOST_LINES]):
            fix = "\n".join(filter(None, [clip(note.episode, 800), f"Change the line. {retire}"]))
            problem = f"note {label} forbids this line: {note.rule}"
            yield Finding(line.path, line.number, "forbidden", problem, "Change this one too." if position else fix)
