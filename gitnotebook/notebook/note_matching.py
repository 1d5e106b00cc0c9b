"""Which notes bear on a task, a path, a command or an error. A wrong lesson is worse than none."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitnotebook.notebook.note import Note
from gitnotebook.notebook.regexes import searches

_COMMON_WORDS = frozenset(
    """a about add after all also always an and any are as at be because been before but by can change could did do
    does don for from get had has have how i if in into is it its just make may me more must my need never new no not
    of on one only or our out run should so some than that the their them then there these they this to too up us use
    want was we were what when where which while who why will with without work would you your
    al alla che chi ci come con da dal dei del della di e gli il la le lo ma mai ne nei nel nella non o per più prima
    se sempre si su sul sulla tra un una uno""".split()  # noqa: SIM905
)


class Match(NamedTuple):
    note: Note
    reasons: list[str]
    score: float


def _terms(text: str) -> set[str]:
    words = (word for word in re.findall(r"[^\W_]{2,}", text.casefold()) if word not in _COMMON_WORDS)
    # Enough stemming to make "retries" meet "retry" and "uploading" meet "uploads".
    return {re.sub(r"(?<=...)(?:ies|ied|ing|ed|es|s|e|y)$", "", word) for word in words}


def task_scores(notes: Sequence[tuple[str, str]], task: str) -> list[float]:
    """Rare words count most. A note needs a telling word of the task in its rule, or two in its episode."""
    wanted = _terms(task)
    if not wanted:
        return [0.0] * len(notes)
    shared = [(_terms(rule) & wanted, _terms(episode) & wanted) for rule, episode in notes]
    uses = Counter(term for in_rule, in_episode in shared for term in in_rule | in_episode)

    def score(in_rule: set[str], in_episode: set[str]) -> float:
        both = in_rule | in_episode
        is_telling = any(uses[term] <= max(3, len(notes) // 10) for term in in_rule) and len(wanted) <= 5
        if not is_telling and len(both) < min(2 if in_rule else 3, max(len(wanted), 2 - len(in_rule))):
            return 0.0
        return sum(math.log(1 + len(notes) / uses[term]) * (2 if term in in_rule else 1) for term in both)

    return [score(*pair) for pair in shared]


def _searches(patterns: Iterable[str], text: str) -> bool:
    return bool(text) and any(searches(pattern, text) for pattern in patterns)


def match_notes(
    notes: Sequence[Note],
    task: str = "",
    paths: Sequence[str] = (),
    folders: Sequence[str] = (),
    command: str = "",
    error: str = "",
) -> list[Match]:
    """Best first. A trigger outranks a likeness of words, and among equals the newest note comes first."""
    matches = []
    for note, task_score in zip(notes, task_scores([(note.rule, note.episode) for note in notes], task), strict=True):
        fired = {
            "command": _searches(note.trigger("commands"), command),
            "error": _searches(note.trigger("errors"), error),
            "path": note.paths.match_any(paths) or any(map(note.paths.reach_into, folders)),
            "task": task_score > 0,
        }
        if reasons := [reason for reason, has_fired in fired.items() if has_fired]:
            matches.append(
                Match(note, reasons, 1000 * (fired["command"] + fired["error"]) + fired["path"] + task_score)
            )
    return sorted(matches, key=lambda match: (-match.score, -match.note.number))
