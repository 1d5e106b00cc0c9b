"""Undo the escapes of Markdown, JSON, the shell and the terminal, so that the finders' patterns can ignore them.

A finder is one of the functions that search for a kind of secret.
"""

import re
from bisect import bisect
from typing import NamedTuple

# An escaped line break is white space, but ends no line.
BREAK = "\v"
# An escaped quote becomes a curly one, because it must not close a string that a straight one opened.
_ESCAPED = {"n": BREAK, "r": BREAK, "t": "\t", '"': "”", "'": "’"}
# Unicode spaces come from web pages, and from our own way of protecting a run of spaces from formatters.
_UNICODE_SPACE = "[\xa0\u2000-\u200a\u202f\u3000]"
# The groups are a quote as the shell escapes it, a terminal's colour code, a `\u00XX` code and any other escape.
_ESCAPE = (
    r"""(?P<quote>'"'"'|'\\++'')"""
    r"|(?P<colour>(?:\x1b|\\++u001[bB])\\*+\[[0-9;]*+[mK])"
    r"|\\++(?:u00(?P<code>[2-7aA][0-9A-Fa-f])|(?P<escaped>[nrt!-/:-@\[\]-`{-~]))?"
)


class Secret(NamedTuple):
    """A secret's offsets in a text. `kind` describes it for messages, as in "a password"."""

    kind: str
    start: int
    end: int


class PlainText:
    """A text with its escapes undone, which can map an offset back to the original.

    `lowered` is `text` in lower case, with `?` for each character that is not ASCII. Offsets in the two are the same.
    """

    def __init__(self, original: str) -> None:
        # These say where each escape ends in the plain text, and how much shorter that text is from there on.
        self._ends = [0]
        self._shifts = [0]
        has_escapes = "\\" in original or "\x1b" in original or "'\"'" in original
        text = re.sub(_ESCAPE, self._undo, original) if has_escapes else original
        self.text = text if text.isascii() else re.sub(_UNICODE_SPACE, " ", text)
        self.lowered = self.text.encode("ascii", "replace").decode().lower()

    def _undo(self, escape: re.Match[str]) -> str:
        """Return an escape's replacement, and record how it shifts the offsets after it."""
        replacement = _unescaped(escape)
        shift = self._shifts[-1] + len(escape[0]) - len(replacement)
        self._ends.append(escape.end() - shift)
        self._shifts.append(shift)
        return replacement

    def original_offset(self, offset: int) -> int:
        return offset + self._shifts[bisect(self._ends, offset) - 1]

    def contains_any(self, *signs: str) -> bool:
        """Return True if the text contains any of these lower-case strings."""
        return any(sign in self.lowered for sign in signs)


def _unescaped(escape: re.Match[str]) -> str:
    match escape.lastgroup:
        case "quote":
            return _ESCAPED["'"]
        case "code":
            return chr(int(escape["code"], 16))
        case "escaped":
            return _ESCAPED.get(escape["escaped"], escape["escaped"])
        case "colour":
            return ""
    # A run of backslashes that escapes nothing becomes one.
    return "\\"
