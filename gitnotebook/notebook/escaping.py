"""Text into Markdown and back, so that what is written is what is read."""

import re

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
# Each run of backticks that is never closed costs a scan to the end, hence the bound.
_CODE_SPAN = r"(?P<ticks>`{1,80})(?!`).*?(?<!`)(?P=ticks)(?!`)|`+"
_ESCAPE_OR_CODE = re.compile(rf"\\(?P<escaped>{_PUNCTUATION})|(?:{_CODE_SPAN})")
_UNSAFE_OR_CODE = re.compile(rf"(?P<unsafe>\\(?={_PUNCTUATION})|<(?=[A-Za-z/!?])|\[(?=[qQ]:))|(?:{_CODE_SPAN})")
# Whatever would make a line something other than the start of a paragraph.
_BLOCK_START = re.compile(
    r"\s*(?:\d+(?=[.)](?:\s|$))|(?=[#>|]|~~~|`{3,}[^`]*$|[-+*](?:\s|$)|[-=_*:| \t]+$|\[[ xX]?\](?:\s|$)))"
)


def unescape(markdown: str) -> str:
    """Undo the backslash escapes that stand outside code spans."""
    if "\\" not in markdown:
        return markdown
    return _ESCAPE_OR_CODE.sub(lambda found: found["escaped"] or found[0], markdown)


def escape_inline(text: str) -> str:
    """For text that does not start a line. Backticks and emphasis stay as they are."""
    return _UNSAFE_OR_CODE.sub(lambda found: "\\" + found[0] if found["unsafe"] else found[0], text)


def escape_line(text: str) -> str:
    """For one line that must be read as a paragraph."""
    line = escape_inline(text)
    start = _BLOCK_START.match(line)
    if not start:
        return line
    before, rest = line[: start.end()], line[start.end() :]
    if rest.startswith("`"):
        return before + rest.replace("`", "\\`")
    return f"{before}\\{rest}" if rest else line


def escape_heading(text: str) -> str:
    return re.sub(r"(?<!\S)(?=#+$)", r"\\", escape_inline(text))


def code_span(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall(r"`+", text)), default=0) + 1)
    padding = " " if "`" in (text[:1], text[-1:]) else ""
    return ticks + padding + text + padding + ticks


def code_spans(markdown: str) -> list[str]:
    spans = (found for found in _ESCAPE_OR_CODE.finditer(markdown) if found["ticks"])
    return [found[0][len(found["ticks"]) : -len(found["ticks"])].strip() for found in spans]
