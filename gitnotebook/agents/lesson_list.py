"""Make the list of lessons that the trigger file holds. This is slow, so it runs only when the notebook changes."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from gitnotebook.agents.naming import is_telling, words_of
from gitnotebook.briefing.records import record_line
from gitnotebook.git.repository import Repository
from gitnotebook.history.left_behind import written_on_other_branches
from gitnotebook.history.opening import open_at
from gitnotebook.model.item import Item
from gitnotebook.model.mentioned import code_in, paths_named_in
from gitnotebook.model.note import Note, Notes
from gitnotebook.model.path_patterns import path_patterns
from gitnotebook.model.regexes import LONGEST_PATTERN, required_text
from gitnotebook.store.store import Store

_LONGEST = 900
# A file or a command that is in more episodes than this is where the work happens, and not what they are about.
_MOST_NAMING_IT = 3


def _regexes(note: Note, trigger: str) -> list[tuple[str, str]]:
    return [(required_text(pattern), pattern) for pattern in note.trigger(trigger) if len(pattern) <= LONGEST_PATTERN]


def _item_lesson(label: str, item: Item) -> dict[str, Any]:
    why = f"Why: {item.details['why']}" if "why" in item.details else ""
    text = record_line(f"{label} [q:{item.id}]: {item.text}", why, item.id, _LONGEST)
    return {"key": item.id, "text": text, "paths": path_patterns(item.paths).rules}


def _spans(note: Note) -> list[tuple[str, ...]]:
    spans = map(words_of, code_in(note.episode))
    return list(dict.fromkeys(tuple(span) for span in spans if is_telling(span)))


def _note_lessons(notes: Notes) -> Iterator[dict[str, Any]]:
    """Yield the notes, newest first. Where one has no trigger of a kind, what its text names stands in for it."""
    active = notes.active[::-1]
    spans = {note.path: [] if note.trigger("commands") else _spans(note) for note in active}
    # In an episode a folder is only the scene, and a file may be the subject.
    files = {
        note.path: [] if note.paths else [path for path in paths_named_in(note.episode) if not path.endswith("/")]
        for note in active
    }
    times_named = Counter[object](chain(*spans.values(), *files.values()))
    for note in active:
        label = notes.label(note)
        parts = {
            "key": note.id,
            "text": record_line(f"Field note {label}: {note.rule}", note.episode, label[1:], _LONGEST),
            "paths": note.paths.rules,
            "commands": _regexes(note, "commands"),
            "errors": _regexes(note, "errors"),
            "rule": "" if note.trigger("commands") else " ".join(words_of(note.rule)),
            "spans": [span for span in spans[note.path] if times_named[span] <= _MOST_NAMING_IT],
            "files in rule": [] if note.paths else paths_named_in(note.rule),
            "files": [path for path in files[note.path] if times_named[path] <= _MOST_NAMING_IT],
        }
        yield {key: value for key, value in parts.items() if value}


def depends_only_on_files(store: Store) -> bool:
    """Whether another branch's draft counts here changes with the work tree and the stash, which no stamp shows."""
    visitors = written_on_other_branches(store.repository)
    present = [*store.set_aside, *store.read_handovers(path for path in visitors if path in store.source.paths)]
    return not any(draft.item_entries for draft in present)


def open_notebook(root: str) -> Store:
    return open_at(Repository(root))[0]


def list_lessons(store: Store) -> list[dict[str, Any]]:
    """List the constraints, then the notes, then the decisions, each newest first."""

    governing = store.state.governing_paths()

    def items(section: str, label: str) -> list[dict[str, Any]]:
        return [_item_lesson(label, item) for item in governing if item.kind == section]

    return [*items("constraints", "Constraint"), *_note_lessons(store.notes), *items("decisions", "Decision")]
