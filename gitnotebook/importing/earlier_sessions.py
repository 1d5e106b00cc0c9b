"""Tell the latest session from those before it, where one file holds several."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from gitnotebook.importing.outline import Node
from gitnotebook.importing.section_words import guess_section
from gitnotebook.importing.wording import date_in, words_of

_UNDATED = ("", 0)
_SAYS_SO = re.compile(
    r"\b(?:(?:previous|prior|older|earlier|past) (?:sessions?|hand ?o\w+)|archived?|session[ei] precedent[ei])\b"
)


def earlier_sessions(siblings: Sequence[Node]) -> list[Node]:
    """Return the headings of the earlier sessions, newest first.

    Of two with one date, the order of the whole file decides.
    """
    dated = [
        node for node in siblings if _when(node) != _UNDATED and _plain_name(node) not in ("completed", "decisions")
    ]
    if dated and _when(dated[0]) < _when(dated[-1]):
        dated.reverse()
    newest = sorted(dated, key=_when, reverse=True)
    # A section that merely carries a date is out of date only if a newer one has its name.
    names = list(map(_plain_name, newest))
    earlier = [node for at, node in enumerate(newest) if names[at] in names[:at]]
    earlier += [node for node in siblings if _SAYS_SO.search(words_of(node.title)) and node not in earlier]
    return [node for session in earlier for node in (session, *_sections_beside(session, siblings))]


def _sections_beside(session: Node, siblings: Sequence[Node]) -> Iterator[Node]:
    """Yield the sections of a session that stand beside its heading.

    Where a session's heading is no larger than its sections', they follow it, and every session repeats them.
    """
    if session.children:
        return
    following = siblings[siblings.index(session) + 1 :]
    for node in takewhile(lambda node: _when(node) == _UNDATED, following):
        name = _plain_name(node)
        if name and list(map(_plain_name, siblings)).count(name) > 1:
            yield node


def _when(node: Node) -> tuple[str, int]:
    number = re.search(r"\bsessione? (\d{1,3})\b", words_of(node.title))
    return date_in(node.title), int(number[1]) if number else 0


def _plain_name(node: Node) -> str:
    guess = guess_section(node.title)
    return guess.section if guess.is_plain and guess.section != "summary" else ""
