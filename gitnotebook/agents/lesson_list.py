"""Make the list of lessons that the trigger file holds. This is slow, so it runs only when the notebook changes."""

from typing import Any

from gitnotebook.briefing.fitting import labelled
from gitnotebook.git.repository import Repository
from gitnotebook.history.left_behind import written_on_other_branches
from gitnotebook.history.opening import open_at
from gitnotebook.model.item import Item
from gitnotebook.model.note import Note
from gitnotebook.model.path_patterns import PathPatterns, path_patterns
from gitnotebook.model.regexes import LONGEST_PATTERN, required_text
from gitnotebook.store.store import Store
from gitnotebook.text import clip, sentence

_LONGEST = 900


def _regexes(note: Note, trigger: str) -> list[tuple[str, str]]:
    return [(required_text(pattern), pattern) for pattern in note.trigger(trigger) if len(pattern) <= LONGEST_PATTERN]


def _lesson(key: str, text: str, paths: PathPatterns, **regexes: list[tuple[str, str]]) -> dict[str, Any]:
    return {"key": key, "text": clip(labelled(text), _LONGEST), "paths": paths.rules, **regexes}


def _item_lesson(label: str, item: Item) -> dict[str, Any]:
    text = f"{label} [q:{item.id}]: {sentence(item.text)}"
    if "why" in item.details:
        text += f" Why: {item.details['why']}"
    return _lesson(item.id, text, path_patterns(item.paths))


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

    notes = [
        _lesson(
            note.id,
            f"Field note {store.notes.label(note)}: {sentence(note.rule)} {note.episode}".strip(),
            note.paths,
            commands=_regexes(note, "commands"),
            errors=_regexes(note, "errors"),
        )
        for note in reversed(store.notes.active)
        if note.paths or note.trigger("commands") or note.trigger("errors")
    ]
    return [*items("constraints", "Constraint"), *notes, *items("decisions", "Decision")]
