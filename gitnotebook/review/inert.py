"""Users' text in a forge's Markdown, where it must not become markup, mention anyone or link an issue."""

import html
import re

from gitnotebook.credentials import masked
from gitnotebook.format.escaping import code_span
from gitnotebook.text import clip, one_line, printable

# A backslash does not stop a forge from acting on @name, #12, GH-12, !12, ~label, %1, &1, $1, a URL or :emoji:.
# Only showing the word as code does.
_ACTIVE_WORD = r"[^\s`]*?(?:[@#!~%&$][\w\"]|(?i:gh-)\d|://|(?i:www\.)|:[a-z0-9_+-]+:)[^\s`]*?(?=[.,;)]*(?:[\s`]|$))"
_PIECE = re.compile(rf"(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)|(?<![^\s`])(?P<word>{_ACTIVE_WORD})")
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[-+=#/]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", html.escape(text, quote=False))


def code(text: str, in_html: bool = False) -> str:
    """Show a text as code, on one line."""
    text = clip(one_line(masked(printable(text))), 300)
    if not in_html and not re.search(r"[<|`]", text):
        return code_span(text or " ")
    return "<code>" + re.sub(r"[!-+:-@\[-`{-~]", lambda found: f"&#{ord(found[0])};", text) + "</code>"


def words(text: str, limit: int = 400, in_html: bool = False) -> str:
    """Show a text on one line. Code spans stay code, while emphasis, links and HTML are shown as typed."""
    text = clip(one_line(masked(printable(text))), limit)
    plain = html.escape if in_html else _plain
    pieces: list[str] = []
    position = 0
    for found in _PIECE.finditer(text):
        between = plain(text[position : found.start()])
        if pieces and not between:
            between = " "  # Two code spans that touched would read as one longer fence.
        pieces += [between, code(found["code"] or found["word"], in_html)]
        position = found.end()
    return "".join([*pieces, plain(text[position:])])


def fenced(lines: list[str], language: str) -> list[str]:
    shown = [clip(line, 200) for line in masked(printable("\n".join(lines))).split("\n")]
    longest_run = max((len(run) for line in shown for run in re.findall("`+", line)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    return [fence + language, *shown, fence]
