"""One reader for each host. Hosts call their formats unstable, so each reads only the records that it knows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitnotebook.transcripts.events import Context, Record, Told
from gitnotebook.transcripts.hosts import claude_code, codex, gemini
from gitnotebook.transcripts.hosts.files import Transcript
from gitnotebook.transcripts.project import Project


class Host(NamedTuple):
    """`read` gives None for a record that it does not know, and raises one of `MISSHAPEN` for a known one gone odd."""

    home: Callable[[], str]
    find: Callable[[Project], Iterator[Transcript]]
    wrote: Callable[[Record], bool]
    read: Callable[[Record, Context], Told | None]


MISSHAPEN = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)

# Under the names that handovers give as their `agent`.
HOSTS = {
    "claude-code": Host(claude_code.home, claude_code.find, claude_code.wrote, claude_code.read),
    "codex": Host(codex.home, codex.find, codex.wrote, codex.read),
    "gemini": Host(gemini.home, gemini.find, gemini.wrote, gemini.read),
}
