"""Find the notes that bear on a task, a path, a command or an error. A wrong lesson is worse than none."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitnotebook.model.note import Note
from gitnotebook.model.regexes import searches

_TRIGGER_SCORES = {"command": 1000, "error": 1000, "path": 1}


class Match(NamedTuple):
    note: Note
    reasons: list[str]
    score: float


def _searches(patterns: Iterable[str], text: str) -> bool:
    return bool(text) and any(searches(pattern, text) for pattern in patterns)


def match_notes(
    notes: Sequence[Note],
    task_scores: Mapping[str, float],
    paths: Sequence[str] = (),
    folders: Sequence[str] = (),
    command: str = "",
    error: str = "",
) -> list[Match]:
    """List the matches, best first. A trigger outranks a likeness of words, and among equals the newest wins.

    `task_scores` has the path of each note that bears on the task.
    """
    matches = []
    for note in notes:
        task_score = task_scores.get(note.path, 0)
        fired = {
            "command": _searches(note.trigger("commands"), command),
            "error": _searches(note.trigger("errors"), error),
            "path": note.paths.match_any(paths) or any(map(note.paths.reach_into, folders)),
            "task": task_score > 0,
        }
        if reasons := [reason for reason, has_fired in fired.items() if has_fired]:
            trigger_score = sum(_TRIGGER_SCORES.get(reason, 0) for reason in reasons)
            matches.append(Match(note, reasons, trigger_score + task_score))
    return sorted(matches, key=lambda match: (-match.score, -match.note.number))
