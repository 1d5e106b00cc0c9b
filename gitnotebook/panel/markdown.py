"""Render a notebook's Markdown. Raw HTML stays text, and nothing is ever loaded from elsewhere."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

from gitnotebook.text import printable

_DEEPEST_HEADING = 6


def _as_typed(opening: Token, before: Token | None) -> bool:
    """Tell whether what Markdown takes for emphasis is part of a name, as in `__init__.py` or `src/*/tests/*`."""
    is_inside_a_word = before is not None and before.type == "text" and re.search(r"[\w/.]$", before.content)
    return opening.markup == "__" or (opening.markup == "*" and bool(is_inside_a_word))


def _tame_inline(tokens: Sequence[Token]) -> None:
    opened: list[tuple[Token, bool]] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "image":  # To show it would be a request to somewhere else.
            token.type, token.content, token.children = "text", f"[image: {token.content} {token.attrs['src']}]", None
        elif token.nesting > 0:
            opened.append((token, _as_typed(token, before)))
            _tame_link(token)
        elif token.nesting < 0:
            opening, is_typed = opened.pop()
            token.tag = opening.tag
            for each in (opening, token) if is_typed else ():
                each.type, each.content, each.nesting = "text", each.markup, 0


def _tame_link(token: Token) -> None:
    """A relative link is to a file of the project, which has no page here."""
    target = str(token.attrs.get("href", ""))
    if token.type == "link_open" and re.match("(?i)https?://", target):
        token.attrs = {"href": target, "rel": "noreferrer nofollow"}
    elif token.type == "link_open":
        token.tag, token.attrs = "span", {"class": "target", "data-target": target}


def _tame(state: StateCore) -> None:
    for token in state.tokens:
        token.attrs.pop("style", None)
        if token.type in ("heading_open", "heading_close"):  # The page has the first two levels.
            token.tag = f"h{min(int(token.tag[1]) + 2, _DEEPEST_HEADING)}"
        _tame_inline(token.children or ())


# The text has had its escapes undone, so a backslash or an ampersand in it is meant.
_PARSER = MarkdownIt("js-default").disable(["escape", "entity", "reference", "lheading"])
_PARSER.core.ruler.push("tame", _tame)


def blocks(text: str) -> Markup:
    return Markup(_PARSER.render(printable(text)))


def inline(text: str) -> Markup:
    return Markup(_PARSER.renderInline(printable(text)))


def unlinked(text: str) -> Markup:
    """Render a line that will itself stand in a link."""
    (line,) = _PARSER.parseInline(printable(text))
    kept = [token for token in line.children or () if not token.type.startswith("link_")]
    return Markup(_PARSER.renderer.render([line.copy(children=kept)], _PARSER.options, {}))


def _pieces(text: str) -> Iterator[Markup]:
    said, *command = re.split(r"(?<=: )(git .*)$", text, maxsplit=1)
    # The split leaves the code spans at the odd positions.
    for at, piece in enumerate(re.split(r"`([^`\n]+)`", said)):
        yield Markup("<code>%s</code>" if at % 2 else "%s") % piece
    yield from (Markup("<code>%s</code>") % piece for piece in command[:1])


def briefing_line(text: str) -> Markup:
    """Render a line of the briefing, which is no Markdown but may end in a command."""
    return Markup().join(_pieces(printable(text)))
