"""Building the index of triggers that the tool-call hooks read. Only a changed notebook costs this much."""

from typing import Any

from gitnotebook.briefing.fitting import labelled
from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.model.note import Note
from gitnotebook.model.path_patterns import PathPatterns
from gitnotebook.model.regex_analysis import required_text
from gitnotebook.model.regexes import FAULTS, LONGEST_PATTERN
from gitnotebook.store.staleness import item_patterns
from gitnotebook.text import clip, sentence

_LONGEST = 900


def _regexes(note: Note, trigger: str) -> list[tuple[str, str]]:
    found = []
    for pattern in (pattern for pattern in note.trigger(trigger) if len(pattern) <= LONGEST_PATTERN):
        try:
            found.append((required_text(pattern), pattern))
        except FAULTS:
            continue  # `check` reports it
    return found


def _lesson(key: str, text: str, paths: PathPatterns, **regexes: list[tuple[str, str]]) -> dict[str, Any]:
    return {"key": key, "text": clip(labelled(text), _LONGEST), "paths": paths.rules, **regexes}


def build_index(root: str) -> list[dict[str, Any]]:
    """Constraints, then notes, then decisions, each newest first."""
    store = open_at(Repository(root))[0]

    def items(section: str, label: str) -> list[dict[str, Any]]:
        return [
            _lesson(
                item.id,
                f"{label} [q:{item.id}]: {sentence(item.text)}"
                + f" Why: {item.details.get('why')}" * ("why" in item.details),
                item_patterns(store, item.paths),
            )
            for item in reversed(store.state.section(section))
            if item.paths
        ]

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
