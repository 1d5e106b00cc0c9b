"""The regular expressions in notes. Anyone may have written them, so each runs against the clock.

They are written for Python's `re`, and run by the `regex` package, whose time limit works in any thread.
The agent hook loads this, so keep its imports light.
"""

import re
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    import regex

SECONDS_ALLOWED = 1.0
LONGEST_PATTERN = 10_000
# Python's `re` may raise any of these for a pattern that is not one.
FAULTS = (re.error, RecursionError, OverflowError, ValueError)

_MOST_UNROLLED = 100_000
_ESCAPE = r"\\(?:N\{[^}]*\}|[xuU][0-9a-fA-F]+|\d+|.)"
_CLASS = r"\[\^?\]?(?:\\.|[^\]\\])*+\]"
_COUNT = r"\{(?:\d+|\d*,\d*)\}"
_TOKEN = rf"(?s){_ESCAPE}|{_CLASS}|{_COUNT}|."
_CHARACTER = rf"(?:\\.|{_CLASS}|[^\\()\[|*+?{{])"
# This is a repeated group that is itself one repetition, with only optional characters beside it, as in (\w+\s?)*.
_NESTED = rf"(?<!\\)\((?:\?:)?(?:{_CHARACTER}\?)*+{_CHARACTER}[+*](?:{_CHARACTER}[?*])*+\)(?:[+*](?!\+)|\{{\d*,\}})"


def _unrolled_length(pattern: str) -> int:
    """Count a pattern's tokens once each counted repetition is written out."""
    lengths, last = [0], 0  # There is a length for each open group, and `last` is that of what a count would repeat.
    for token in re.findall(_TOKEN, pattern):
        if token == "(":
            lengths.append(0)
        elif token == ")" and len(lengths) > 1:
            last = lengths.pop()
            lengths[-1] += last
        elif count := re.match(r"\{(\d{1,12})", token):
            lengths[-1] += last * max(int(count[1]) - 1, 0)
        elif not token.isspace():
            last = 1
            lengths[-1] += 1
        else:  # A verbose pattern may have a space before its count.
            last = max(last, 1)
    return sum(lengths)


def is_too_large(pattern: str) -> bool:
    """The `regex` package writes out every counted repetition as it compiles, and no clock stops that."""
    return "{" in pattern and _unrolled_length(pattern) > _MOST_UNROLLED


def has_nested_repetition(pattern: str) -> bool:
    """Spot the commonest way to write a pattern that takes for ever. The clock catches the others as they run."""
    return re.search(_NESTED, pattern) is not None


def required_text(pattern: str) -> str:
    """Return text that every match holds, or nothing if in doubt. To look for it is far cheaper than to compile."""
    if re.search(r"\(\?[a-zA-Z]+\)|\(\?#", pattern):
        return ""
    runs, depth = [""], 0
    for token in re.findall(_TOKEN, pattern):
        if token == "|" and not depth:
            return ""
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token[0] in "*?{":
            runs[-1] = runs[-1][:-1]
        if not depth and re.fullmatch(r"\\\W|[^\\.^$*+?{}\[\]()|]", token):
            runs[-1] += token[-1]
        else:
            runs.append("")
    return max(runs, key=len)


@cache
def _compiled(pattern: str, flags: int) -> "regex.Pattern[str]":
    if is_too_large(pattern) or has_nested_repetition(pattern):
        raise TimeoutError
    import regex

    # To `re` a brace that starts no count is a plain brace, and to `regex` it may ask for a fuzzy match.
    escaped = "".join("\\{" if token == "{" else token for token in re.findall(_TOKEN, pattern))
    try:
        re.compile(pattern)
        return regex.compile(escaped, flags)
    except (*FAULTS, MemoryError, regex.error) as error:
        raise ValueError(str(error)) from error


def search(pattern: str, text: str, seconds: float, flags: int = 0) -> bool:
    """Raise TimeoutError for a pattern that is too slow, and ValueError for one that is broken."""
    return _compiled(pattern, flags).search(text, timeout=seconds) is not None


def searches(pattern: str, text: str, seconds: float = SECONDS_ALLOWED) -> bool:
    """A pattern that is broken or too slow matches nothing."""
    try:
        return search(pattern, text, seconds, re.MULTILINE)
    except (ValueError, TimeoutError):
        return False


def match_starts(pattern: str, text: str, seconds: float) -> list[int]:
    """List where a pattern matches, also where one match lies within another. A broken or slow one matches nowhere."""
    try:
        return [
            found.start() for found in _compiled(pattern, re.MULTILINE).finditer(text, overlapped=True, timeout=seconds)
        ]
    except (ValueError, TimeoutError):
        return []
