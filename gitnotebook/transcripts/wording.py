"""Errors and their fixes in words, the same wherever they are told. Each says what happened, never why."""

from collections.abc import Sequence

from gitnotebook.credentials.home import without_home
from gitnotebook.format.escaping import code_span
from gitnotebook.text import clip
from gitnotebook.transcripts.episodes import Error
from gitnotebook.transcripts.shell import without_plumbing

_MOST_NAMED = 4


def first_line(text: str, limit: int) -> str:
    line, _, rest = without_home(text).partition("\n")
    return clip(line + " …" * bool(rest), limit)


def as_code(text: str, limit: int = 200) -> str:
    return code_span(first_line(text, limit))


def some_of(texts: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = len(texts) - most
    return ", ".join(map(as_code, texts[:most])) + f" and {more} more" * (more > 0)


def failure_in_words(error: Error) -> str:
    command = as_code(without_plumbing(error.command) or error.command)
    if error.message:
        return f"{command} failed with {as_code(error.message, 300)}"
    return f"{command} failed" + f" with exit status {error.exit}" * bool(error.exit)


def fix_in_words(error: Error) -> str:
    """To follow "it"; empty if the command never passed."""
    if not error.fix:
        return ""
    done = [f"editing {some_of(error.fix.files)}"] * bool(error.fix.files)
    done += [f"running {some_of(error.fix.commands)}"] * bool(error.fix.commands)
    reworded = f" as {as_code(without_plumbing(error.fix.passed))}" * error.is_fixed_by_rewording
    return f"passed{reworded}" + (f" after {' and '.join(done)}" if done else "" if reworded else " when run again")
