"""Escape users' text as Markdown and undo that, so that it reads back unchanged, even after Prettier or mdformat.

Prettier keeps the escapes that it finds and mdformat writes its own, so only mdformat's spelling passes both.
Markup is called stable here if both formatters leave it as it is.
"""

import re
import unicodedata
from collections.abc import Iterator

from gitnotebook.model.vocabulary import section_named

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
# Each run of backticks that is never closed costs a scan to the end, hence the bound.
_CODE_SPAN = r"(?P<ticks>`{1,80})(?!`).*?(?<!`)(?P=ticks)(?!`)|`+"
_ESCAPE_OR_CODE = re.compile(rf"\\(?P<escaped>{_PUNCTUATION})|(?:{_CODE_SPAN})")

# Formatters turn a tab, or several spaces, into one space. So those are written as two rare Unicode spaces
# (the stand-ins), which formatters leave alone and no keyboard types.
_SPACE_STAND_IN, _TAB_STAND_IN = "\u2000", "\u2001"
_TO_STAND_INS = str.maketrans({" ": _SPACE_STAND_IN, "\t": _TAB_STAND_IN})

# Prettier takes a bare `__init__.py` or `*.py, docs/*.md` for emphasis, and rewrites it as `**init**.py` or
# `_.py, docs/_.md`. Nobody means such emphasis, so it is read as it was.
_RESPELLED_NAME = r"\*\*(?P<name>[a-z_]{1,40})\*\*(?=\.py[ci]?\b|\(\))|(?<=\w\.)\*\*(?P<member>[a-z_]{1,40})\*\*(?!\w)"
_RESPELLED_GLOBS = r"(?<![\w.])_(?P<globs>\.\w[^_*`\\]{0,200}/)_(?=\.\w)"
_TO_UNDO = rf"{_ESCAPE_OR_CODE.pattern}|{_RESPELLED_NAME}|{_RESPELLED_GLOBS}"

# These forms of markup are stable. They are not escaped, so that they still render.
_STABLE_CODE = r"`(?! .* `)[^`]+`|`` (?=`|.*` ``)(?!.*``.*``).+ ``"
_ADDRESS = r"[\w/:.~#?=&%+@,-]+"
_STABLE_LINK = (
    rf"(?a)(?<!!)\[(?![xX ]\]|\^)[^\[\]\n]+(?P<link_end>\]\((?P<link_address>{_ADDRESS})\))"
    rf"|!\[[\w .,-]*\]\((?P<image_address>{_ADDRESS})\)"
)
_STABLE_AUTOLINK = rf"(?a)(?<!<)<(https?://{_ADDRESS})>"
_STABLE_EMPHASIS = (
    r"(?<![^ \n(\"'“/—–-])(\*\*|_)(?![\s.])(?:[^*_\\\[\]<~]|(?<=[^\W_])_(?=[^\W_]))+?(?<![\s/])\1"
    r"(?![^ \n.,:;!?)\"'”/—–-]|\.\w)"
)

# These would make a line something other than the start of a paragraph. The escape goes where the match ends.
_BLOCK_START = (
    r"[0-9]+(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|~~~|[-+](?: |$)|-+$|(?:- ?){3,}$|=+$)|(?=.*[|:])[|: ]*(?=-[-|: ]*$)"
)
# No way of escaping these starts of a line suits all formatters: math, a fence, a checkbox, a table's rule.
_DISPUTED_START = r"\$\$|~~~|\[[ xX]\](?![:(])|(?=.*[|:])[-|: ]+$"


def unescape(markdown: str) -> str:
    """Undo what escaping does, and the backslash escapes of any other writer. Code spans stay as they are."""
    # Most text has nothing to undo, and these tests are quicker than the pattern.
    if "\\" in markdown or "**" in markdown or "/_." in markdown:
        markdown = re.sub(_TO_UNDO, _original_text, markdown)
    return markdown.replace(_SPACE_STAND_IN, " ").replace(_TAB_STAND_IN, "\t")


def _original_text(match: re.Match[str]) -> str:
    if name := match["name"] or match["member"]:
        return f"__{name}__"
    if match["globs"]:
        return f"*{match['globs']}*"
    return match["escaped"] or match[0]


def escape_inline(text: str) -> str:
    """Escape text that does not start a line.

    Pass the whole text at once, because how a character is escaped depends on its neighbours.
    """
    if not re.search(r"[\\*_\[\]<`&~\t]|\s\s", text):
        return text
    pieces = []
    position = 0
    for start, end in sorted(_markup_to_keep(text)):
        pieces += [_escape_plain(text[position:start]), text[start:end]]
        position = end
    return "".join([*pieces, _escape_plain(text[position:])])


def _markup_to_keep(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of what must not be escaped: line breaks and stable markup."""
    # Markup that has been found is overwritten with backticks in this copy, so that nothing is found inside it.
    masked = list(text)

    def mask(match: re.Match[str]) -> None:
        masked[match.start() : match.end()] = "`" * len(match[0])

    yield from (match.span() for match in re.finditer("\n", text))
    for match in re.finditer(_CODE_SPAN, text):
        if re.fullmatch(_STABLE_CODE, match[0]):
            yield match.span()
            mask(match)
    for match in re.finditer(_STABLE_LINK, "".join(masked)):
        if _is_stable_address(match["link_address"] or match["image_address"]):
            if match["image_address"]:
                yield match.span()
            else:
                # Only the brackets and the address are kept. The link's text is escaped like any other.
                yield match.start(), match.start() + 1
                yield match.span("link_end")
            mask(match)
    for match in re.finditer(_STABLE_AUTOLINK, "".join(masked)):
        if _is_stable_address(match[1]):
            yield match.span()
            mask(match)
    for match in re.finditer(_STABLE_EMPHASIS, "".join(masked)):
        # Wrapped to a line of its own, `**Done**` would be a heading.
        if not section_named(text[match.start() : match.end()]):
            yield match.span(1)
            yield match.end() - len(match[1]), match.end()


def _is_stable_address(address: str) -> bool:
    """Return True if markdown-it, on which mdformat is built, accepts the address and leaves it as it is."""
    from markdown_it.common.normalize_url import normalizeLink, validateLink

    return validateLink(address) and normalizeLink(address) == address


def _escape_plain(text: str) -> str:
    """Escape a stretch of a line in which nothing is meant as markup."""
    # A space before `~~~` gets a stand-in too, or a formatter could wrap the line there and so open a fence.
    text = re.sub(r"\s{2,}|\t|(?<!^\[.\]) (?=~~~)", lambda blanks: blanks[0].translate(_TO_STAND_INS), text)
    text = text.replace("\\", "\\\\")
    text = re.sub(r"[*_]", _escape_emphasis_mark, text)
    # A pair of brackets is harmless unless a link's address or a definition's colon follows.
    text = re.sub(r"(\[[^\[\]]*\](?![:(]))|[\[\]]", lambda match: match[1] or "\\" + match[0], text)
    text = re.sub(r"<(?:[^ ]|$)", r"\\\g<0>", text)
    text = text.replace("`", "\\`")
    return re.sub(r"&(#[0-9]{1,7}|#[Xx][0-9A-Fa-f]{1,6}|\w+);", _escape_reference, text)


def _escape_emphasis_mark(match: re.Match[str]) -> str:
    """Escape an asterisk or underscore, unless it stands between blanks or is an underscore inside a word."""
    text, offset = match.string, match.start()
    sides = {_character_class(text[offset - 1 : offset]), _character_class(text[offset + 1 : offset + 2])}
    is_harmless = sides == {"blank"} or (sides == {"letter"} and match[0] == "_")
    return match[0] if is_harmless else "\\" + match[0]


def _character_class(character: str) -> str:
    if not character:
        return "edge"
    category = unicodedata.category(character)
    if category == "Zs" or character in "\t\f\r":
        return "blank"
    return "punctuation" if category[0] in "PS" else "letter"


def _escape_reference(match: re.Match[str]) -> str:
    """Escape `&name;` or `&#123;` if Markdown would read it as an HTML character reference."""
    from html.entities import html5

    name = match[1]
    is_reference = name.startswith("#") or f"{name};" in html5
    return "\\" + match[0] if is_reference else match[0]


def escape_line(text: str) -> str:
    """Escape the lines of a paragraph."""
    return "\n".join(map(_escape_start, escape_inline(text).split("\n")))


def _escape_start(line: str) -> str:
    """Escape the start of a line that would otherwise open a list, heading, quote, fence, rule or checkbox."""
    if start := re.match(_BLOCK_START, line):
        return f"{start[0]}\\{line[start.end() :]}"
    return re.sub(r"^\[([ xX]?)\](?=\s|$)", r"\\[\1\\]", line)


def formatters_disagree_on_start(text: str) -> bool:
    """Return True if some formatter would change the start of this line, however it is escaped."""
    return re.match(_DISPUTED_START, text) is not None


def escape_heading(text: str) -> str:
    """Escape a heading's text. Markdown would drop a `#` at its end."""
    return re.sub(r"#$", r"\\#", escape_inline(text))


def code_span(text: str) -> str:
    """Wrap text in backticks: one more than the longest run of them inside it."""
    longest_run = max(map(len, re.findall(r"`+", text)), default=0)
    ticks = "`" * (longest_run + 1)
    padding = " " if text.startswith("`") or text.endswith("`") else ""
    return ticks + padding + text + padding + ticks


def value_span(text: str) -> str:
    """Wrap a value, such as a path or a command, in a code span that `code_spans` reads back.

    If it holds a backtick, it gets two spaces of padding, which is the only form on which the formatters agree.
    """
    return code_span(f"  {text}  " if "`" in text else text)


def code_spans(markdown: str) -> list[str]:
    """Return the content of each code span, without its backticks and padding."""
    contents = []
    for match in _ESCAPE_OR_CODE.finditer(markdown):
        if ticks := match["ticks"]:
            contents.append(match[0][len(ticks) : -len(ticks)].strip())
    return contents
