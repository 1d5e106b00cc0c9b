"""Tell the latest session from those before it, where one file holds several."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from gitnotebook.importing.outline import Node
from gitnotebook.importing.section_words import section_of
from gitnotebook.importing.wording import date_in, words_of

_SAYS_SO = re.compile(
    r"\b(?:(?:previous|prior|older|earlier|past) (?:sessions?|hand ?o\w+)|archived?|session[ei] precedent[ei])\b|^이전 "
)
_HOURS = {"morning": 9, "mattina": 9, "afternoon": 15, "pomeriggio": 15, "evening": 19, "sera": 19, "night": 22}


def earlier_sessions(siblings: Sequence[Node]) -> list[Node]:
    """Return the headings of the earlier sessions.

    Of two that nothing else tells apart, the order of the whole file decides, and failing that the later one is newer.
    """
    earlier = [node for node in siblings if _SAYS_SO.search(words_of(node.title))]
    dated = [node for node in siblings if any(_when(node)) and node not in earlier]
    dated = [node for node in dated if section_of(node.title) not in ("completed", "decisions")]
    if dated and _when(dated[0]) <= _when(dated[-1]):
        dated.reverse()
    # A section that merely carries a date is out of date only if a newer one has its name.
    seen = set()
    for node in sorted(dated, key=_when, reverse=True):
        if _name(node) in seen:
            earlier.append(node)
        seen.add(_name(node))
    return [node for session in earlier for node in (session, *_sections_beside(session, siblings))]


def _sections_beside(session: Node, siblings: Sequence[Node]) -> Iterator[Node]:
    """Yield the sections of a session that stand beside its heading.

    Where a session's heading is no larger than its sections', they follow it, and every session repeats them.
    """
    if session.children:
        return
    following = siblings[siblings.index(session) + 1 :]
    for node in takewhile(lambda node: not any(_when(node)), following):
        name = section_of(node.title)
        if name and sum(section_of(other.title) == name for other in siblings) > 1:
            yield node


def _when(node: Node) -> tuple[str, int, int]:
    """Return a heading's date, its session's number and its minute of the day, as far as it has them."""
    words, date = words_of(node.title), date_in(node.title)
    number = re.search(r"\bsessione? (\d{1,3})\b", words)
    minute = next((hour * 60 for word, hour in _HOURS.items() if word in words.split()), 0)
    if clock := re.search(r"(?i)(?<![\d:])(\d\d?):(\d\d)(?: ?([ap])m)?", node.title):
        hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP") if clock[3] else int(clock[1])
        minute = hour * 60 + int(clock[2])
    return date, int(number[1]) if number else 0, minute if date else 0


def _name(node: Node) -> str:
    return section_of(node.title).removeprefix("summary")
