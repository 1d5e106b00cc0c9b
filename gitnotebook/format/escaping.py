"""Turn text into Markdown and back, so that what is written is what is read, also after a formatter has been over it.

Prettier keeps the escapes that it finds and mdformat writes its own, so only mdformat's spelling passes both.
"""

import re
import unicodedata
from collections.abc import Iterator

from gitnotebook.model.vocabulary import section_named

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
# Each run of backticks that is never closed costs a scan to the end, hence the bound.
_CODE_SPAN = r"(?P<ticks>`{1,80})(?!`).*?(?<!`)(?P=ticks)(?!`)|`+"
_ESCAPE_OR_CODE = re.compile(rf"\\(?P<escaped>{_PUNCTUATION})|(?:{_CODE_SPAN})")

# Formatters make one space of several, and of a tab. They leave these two blanks alone, which no keyboard types.
_TO_STAND_INS = str.maketrans(" \t", "\u2000\u2001")
_FROM_STAND_INS = str.maketrans("\u2000\u2001", " \t")

# Prettier respells a bare `__init__.py` or `*.py, docs/*.md`. Nobody means such emphasis, so it is read as it was.
_RESPELLED_NAME = r"\*\*(?P<name>[a-z_]{1,40})\*\*(?=\.py[ci]?\b|\(\))|(?<=\w\.)\*\*(?P<member>[a-z_]{1,40})\*\*(?!\w)"
_RESPELLED_GLOBS = r"(?<![\w.])_(?P<globs>\.\w[^_*`\\]{0,200}/)_(?=\.\w)"
_TO_UNDO = rf"{_ESCAPE_OR_CODE.pattern}|{_RESPELLED_NAME}|{_RESPELLED_GLOBS}"

# Both formatters leave these forms of markup as they are. They may stay, so that they still render.
_STEADY_CODE = r"`(?! .* `)[^`]+`|`` (?=`|.*` ``)(?!.*``.*``).+ ``"
_ADDRESS = r"[\w/:.~#?=&%+@,-]+"
_STEADY_LINK = rf"(?a)(?<!!)\[(?![xX ]\]|\^)[^\[\]\n]+(\]\(({_ADDRESS})\))|(!\[[\w .,-]*\]\(({_ADDRESS})\))"
_STEADY_AUTOLINK = rf"(?a)(?<!<)<(https?://{_ADDRESS})>"
_STEADY_EMPHASIS = (
    r"(?<![^ \n(\"'“/—–-])(\*\*|_)(?![\s.])(?:[^*_\\\[\]<~]|(?<=[^\W_])_(?=[^\W_]))+?(?<![\s/])\1"
    r"(?![^ \n.,:;!?)\"'”/—–-]|\.\w)"
)

# These would make a line something other than the start of a paragraph. The escape goes where the match ends.
_BLOCK_START = (
    r"[0-9]+(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|~~~|[-+](?: |$)|-+$|(?:- ?){3,}$|=+$)|(?=.*[|:])[|: ]*(?=-[-|: ]*$)"
)
# No one spelling gets these starts of a line past all formatters: math, a fence, a checkbox, a table's rule.
_DISPUTED_START = r"\$\$|~~~|\[[ xX]\](?![:(])|(?=.*[|:])[-|: ]+$"


def unescape(markdown: str) -> str:
    """Undo what escaping does, and the backslash escapes of any other writer. Code spans stay as they are."""
    if "\\" in markdown or "**" in markdown or "/_." in markdown:
        markdown = re.sub(_TO_UNDO, _undone, markdown)
    return markdown if markdown.isascii() else markdown.translate(_FROM_STAND_INS)


def _undone(found: re.Match[str]) -> str:
    if name := found["name"] or found["member"]:
        return f"__{name}__"
    if found["globs"]:
        return f"*{found['globs']}*"
    return found["escaped"] or found[0]


def escape_inline(text: str) -> str:
    """Escape text that does not start a line. How a character is spelt depends on its neighbours, so give it all."""
    if not re.search(r"[\\*_\[\]<`&~\t]|\s\s", text):
        return text
    pieces = []
    position = 0
    for start, end in sorted(_markup_to_keep(text)):
        pieces += [_escape_plain(text[position:start]), text[start:end]]
        position = end
    return "".join([*pieces, _escape_plain(text[position:])])


def _markup_to_keep(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each line break, code span and mark of a link or of emphasis starts and ends."""
    # What has been found is blotted out with backticks, so that nothing is found inside it.
    blotted = list(text)

    def blot(start: int, end: int) -> None:
        blotted[start:end] = "`" * (end - start)

    yield from (found.span() for found in re.finditer("\n", text))
    for found in re.finditer(_CODE_SPAN, text):
        if re.fullmatch(_STEADY_CODE, found[0]):
            yield found.span()
            blot(*found.span())
    for found in re.finditer(_STEADY_LINK, "".join(blotted)):
        if _is_steady_address(found[2] or found[4]):
            is_image = bool(found[3])
            if is_image:
                yield found.span()
            else:
                yield found.start(), found.start() + 1
                yield found.span(1)
            blot(*found.span())
    for found in re.finditer(_STEADY_AUTOLINK, "".join(blotted)):
        if _is_steady_address(found[1]):
            yield found.span()
            blot(*found.span())
    for found in re.finditer(_STEADY_EMPHASIS, "".join(blotted)):
        # Wrapped to a line of its own, `**Done**` would be a heading.
        if not section_named(text[found.start() : found.end()]):
            yield found.span(1)
            yield found.end() - len(found[1]), found.end()


def _is_steady_address(address: str) -> bool:
    from markdown_it.common.normalize_url import normalizeLink, validateLink

    return validateLink(address) and normalizeLink(address) == address


def _escape_plain(text: str) -> str:
    """Escape a stretch of a line in which nothing is meant as markup."""
    # No line is wrapped at a stand-in, and tildes that were wrapped to the start of one would open a fence.
    text = re.sub(r"\s{2,}|\t|(?<!^\[.\]) (?=~~~)", lambda blanks: blanks[0].translate(_TO_STAND_INS), text)
    text = text.replace("\\", "\\\\")
    text = re.sub(r"[*_]", _escape_emphasis_mark, text)
    # A pair of brackets is harmless unless a link's address or a definition's colon follows.
    text = re.sub(r"(\[[^\[\]]*\](?![:(]))|[\[\]]", lambda found: found[1] or "\\" + found[0], text)
    text = re.sub(r"<(?:[^ ]|$)", r"\\\g<0>", text)
    text = text.replace("`", "\\`")
    return re.sub(r"&(#[0-9]{1,7}|#[Xx][0-9A-Fa-f]{1,6}|\w+);", _escape_reference, text)


def _escape_emphasis_mark(found: re.Match[str]) -> str:
    """Escape an asterisk or underscore unless it is harmless.

    Both are between blanks, and an underscore is inside a word.
    """
    text, at = found.string, found.start()
    sides = {_kind_of(text[at - 1 : at]), _kind_of(text[at + 1 : at + 2])}
    is_harmless = sides == {"blank"} or (sides == {"letter"} and found[0] == "_")
    return found[0] if is_harmless else "\\" + found[0]


def _kind_of(character: str) -> str:
    if not character:
        return "edge"
    category = unicodedata.category(character)
    if category == "Zs" or character in "\t\f\r":
        return "blank"
    return "punctuation" if category[0] in "PS" else "letter"


def _escape_reference(found: re.Match[str]) -> str:
    from html.entities import html5

    return "\\" + found[0] if found[1].startswith("#") or f"{found[1]};" in html5 else found[0]


def escape_line(text: str) -> str:
    """Escape the lines of a paragraph."""
    return "\n".join(map(_escape_start, escape_inline(text).split("\n")))


def _escape_start(line: str) -> str:
    if start := re.match(_BLOCK_START, line):
        return f"{start[0]}\\{line[start.end() :]}"
    return re.sub(r"^\[([ xX]?)\](?=\s|$)", r"\\[\1\\]", line)


def starts_in_dispute(text: str) -> bool:
    """Tell whether some formatter would change the start of this line, however it is escaped."""
    return re.match(_DISPUTED_START, text) is not None


def escape_heading(text: str) -> str:
    return re.sub(r"#$", r"\\#", escape_inline(text))


def code_span(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall(r"`+", text)), default=0) + 1)
    padding = " " if "`" in (text[:1], text[-1:]) else ""
    return ticks + padding + text + padding + ticks


def value_span(text: str) -> str:
    """Make a code span for `code_spans` to read.

    Around a backtick, the formatters agree only on two spaces of padding.
    """
    return code_span(f"  {text}  " if "`" in text else text)


def code_spans(markdown: str) -> list[str]:
    spans = (found for found in _ESCAPE_OR_CODE.finditer(markdown) if found["ticks"])
    return [found[0][len(found["ticks"]) : -len(found["ticks"])].strip() for found in spans]
