"""Find where a value starts and ends, in code, a configuration file, a command or a sentence."""

import re
from typing import NamedTuple

_LONGEST_READ = 300
_CLOSERS = {'"': '"', "'": "'", "`": "`", "”": "”", "’": "’", "“": "”", "‘": "’", "{": "}"}
# A connection string quotes a password with braces, as a template does a variable.
_OPENER = r"""(?:[bruf@$(]|\[ ?|<!\[CDATA\[)?(["'”’“‘`])\1{0,2}|(?<=[dD]=)(\{)(?![a-z_.]+\d?(?:![rs])?\})|<!\[CDATA\["""
# A generated password may hold any mark. So a mark ends a value only where it is followed as it would be in syntax.
_BARE = (
    r"""(?:[A-Za-z0-9_]++|(?![;&,]["'”’]?[A-Za-z_][A-Za-z_ .-]{1,40}[=:]|["'`”’][,:;)}\]]"""
    r"|</[A-Za-z_]|<br|\]\]>|\]\(|&& )[!-~”’])"
)
_TRAILING = ".,;:)]}>\"'`”’*\\|"
# This matches the next piece of a string that source code has spread over several lines.
_NEXT_PIECE = r"""["'](?:[ +.\\]*+\n)?[\s+.]*+["']([\w+/=.-]{4,}+)(?=["'])"""
_NEXT_ITEM = r"""["'],\s*+["']([\w+/=.-]{16,}+)(?=["'])"""


class Literal(NamedTuple):
    """A literal is a value as it is written.

    `value` holds only the start of a very long one, so that no label costs more than a fixed time.
    """

    value: str
    start: int
    is_quoted: bool

    def whole_end(self, text: str) -> int:
        end = self.start + len(self.value)
        if not self.is_quoted and len(self.value) > _LONGEST_READ - 10:
            end = self.start + len(_bare(text, self.start, len(text)))
        is_in_list = "[" in text[max(self.start - 3, 0) : self.start]
        while piece := re.compile(_NEXT_ITEM if is_in_list else _NEXT_PIECE).match(text, end):
            end = piece.end(1)
        return end


def read_literal(text: str, place: int) -> Literal:
    opener = re.compile(_OPENER).match(text, place)
    start = opener.end() if opener else place
    if opener and (quote := opener[1] or opener[2]):
        closer = _CLOSERS[quote]
        # A quote that a letter follows is inside the value.
        string = re.compile(rf"((?:[^\n{closer}]++|{closer}(?=[A-Za-z0-9])|(?<=\w)''(?=\w))*+){closer}")
        closed = string.match(text, start, start + _LONGEST_READ)
        if closed and quote == "`" and " " in closed[1]:
            return Literal(closed[1], start, is_quoted=True)
        if closed:
            return Literal(closed[1].rstrip("\v"), start, is_quoted=quote != "`")
    return Literal(_bare(text, start, start + _LONGEST_READ), start, is_quoted=False)


def _bare(text: str, start: int, limit: int) -> str:
    found = re.compile(_BARE + "*+").match(text, start, limit)
    return found[0].rstrip(_TRAILING) if found else ""
