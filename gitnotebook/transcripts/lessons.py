"""Proposing field notes for the errors that recur across sessions."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitnotebook.credentials import MASK, masked
from gitnotebook.credentials.home import without_home
from gitnotebook.model.note import Note
from gitnotebook.model.note_matching import match_notes
from gitnotebook.text import count, utc
from gitnotebook.transcripts.database import Index
from gitnotebook.transcripts.episodes import Error, read_episodes
from gitnotebook.transcripts.sessions import Session
from gitnotebook.transcripts.shell import job_of, without_plumbing
from gitnotebook.transcripts.wording import failure_in_words, fix_in_words

# What differs between two sightings of one error, each with the pattern that stands for it.
_VARYING = {
    rf"(?<![\w./])/(?:tmp|var/folders|private/var)/[^\s'\":,)]+|{re.escape(MASK)}": r"\S+",
    r"(?<![\w.:/])/(?:[^\s/'\":]+/)+": r"\S*/",
    r"\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": r"[\w-]+",
    r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}\b": "[0-9a-f]+",
    # An HTTP status or an errno is the error itself.
    r"(?<![\w.])(?<!Errno )(?![45]\d\d\b(?![.:]\d| ?m?s))\d+(?:[.:]\d+)*": r"\d[\d.:]*",
}
_ANY_VARYING = re.compile("|".join(f"({pattern})" for pattern in _VARYING))
# Where or when it happened, as compilers, pytest, shells and logs put it first.
_PLACE = re.compile(
    r"^(?:\S+:\d+(?::\d+)?: |\S+\(\d+,\d+\): |(?:FAILED|ERROR) \S+ - "
    r"|(?:\S*/)?(?:ba|z)?sh: (?:line )?(?:\d+: )?|\[?\d{4}-\d\d-\d\d[T ]\S+ )"
)
# Words that any failure may print. A trigger needs others, or it would fire on them all.
_EMPTY_WORDS = re.compile(
    r"(?i)\b(?:assert(?:ionerror)?|errors?|fail(?:ed|ures?)?|passed|skipped|warnings?|tests?|^found|exit(?:ed)?|code"
    r"|status|command(?! not)|with|make|true|false|none|in|is|of)\b|[\W\d_]"
)
_FEWEST_LETTERS = 6


class Lesson(NamedTuple):
    """`sightings` are references to episodes, one for each session."""

    rule: str
    episode: str
    kind: str
    errors: list[str]
    commands: list[str]
    sightings: list[str]

    @property
    def command_line(self) -> str:
        triggers = [f"--error {shlex.quote(pattern)}" for pattern in self.errors]
        triggers += [f"--command {shlex.quote(pattern)}" for pattern in self.commands]
        words = ["git", "quaderno", "note", "add", self.rule, "--kind", self.kind, "--episode", self.episode]
        return " ".join([shlex.join(words), *triggers])

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "sessions": len(self.sightings), "command_line": self.command_line}


class _Sighting(NamedTuple):
    reference: str
    time: float
    error: Error


def _literally(text: str) -> str:
    """`re.escape` also escapes spaces and dashes, which makes a pattern hard to read."""
    return re.sub(r"\\([ #&~-])", r"\1", re.escape(text))


def trigger_for(message: str) -> str:
    """A pattern for this error wherever it comes again; empty if the message says too little."""
    text = _PLACE.sub("", message).removesuffix("…")
    if len(_EMPTY_WORDS.sub("", _ANY_VARYING.sub(" ", text))) < _FEWEST_LETTERS or text.startswith("quaderno: "):
        return ""
    pieces, position, stand_ins = [], 0, list(_VARYING.values())
    for found in _ANY_VARYING.finditer(text):
        if found.start() > position:  # a stand-in at the start, or beside another, would only slow the search
            pieces += [_literally(text[position : found.start()]), stand_ins[(found.lastindex or 1) - 1]]
        elif position:
            return "".join(pieces)
        position = found.end()
    return "".join([*pieces, _literally(text[position:])]).strip()


def propose_lessons(index: Index, sessions: Sequence[Session], notes: Sequence[Note]) -> tuple[list[Lesson], int]:
    """The most frequent first, and how many more a note already answers."""
    # By trigger, then by session: one sighting, with a fix if any has one.
    seen: dict[str, dict[str, _Sighting]] = defaultdict(dict)
    for session in sessions:
        for episode in read_episodes(index, session):
            for error in episode.errors:
                if (trigger := trigger_for(error.message)) and (error.fix or session.key not in seen[trigger]):
                    seen[trigger][session.key] = _Sighting(episode.reference, episode.time, error)
    lessons, answered = [], 0
    for trigger, by_session in seen.items():
        sightings = sorted(by_session.values(), key=lambda sighting: -sighting.time)
        if len(sightings) < 2:
            continue
        if match_notes(notes, {}, error=sightings[0].error.output):
            answered += 1
        else:
            lessons.append(_lesson(trigger, sightings))
    return sorted(lessons, key=lambda lesson: -len(lesson.sightings)), answered


def _lesson(trigger: str, sightings: Sequence[_Sighting]) -> Lesson:
    references, times, errors = zip(*sightings, strict=True)
    fixes = Counter(filter(None, map(fix_in_words, errors)))
    # The fix that worked most often; of equals, the one with the least else in it.
    best = min(fixes, key=lambda fix: (-fixes[fix], len(fix)), default="")
    error = next(error for error in errors if fix_in_words(error) == best)
    rule = failure_in_words(error) + (f"; it {best}" if best else "; no fix is known yet")
    days = " to ".join(dict.fromkeys(utc(time, "%Y-%m-%d") for time in (times[-1], times[0])))
    told = [f"Seen in {count(len(errors), 'session')}, {days}."]
    told += [f"In {number} of them it {fix}." for fix, number in fixes.most_common(3)]
    commands = [_command_trigger(error.command)] if _is_a_trap(error) else []
    return Lesson(
        masked(rule), masked(" ".join(told)), "workaround" if best else "bug", [trigger], commands, [*references]
    )


def _command_trigger(command: str) -> str:
    """The home folder differs between clones, and is nobody else's business."""
    pieces = without_home(without_plumbing(command)).split("~/")
    return "^" + r"\S+/".join(map(_literally, pieces)) + "$"


def _is_a_trap(error: Error) -> bool:
    """A `commands` trigger holds a command back, so it is only for one whose whole cure was to word it otherwise."""
    if not error.fix or error.fix.files or error.fix.commands or "\n" in error.command or MASK in error.command:
        return False
    if re.search(r" (?:-f|--force\S*|--no-verify)\b", error.fix.passed):
        return False  # to override a refusal is no habit to teach
    return error.is_fixed_by_rewording and job_of(error.command) == job_of(error.fix.passed)
