"""Parse Markdown as a tree of blocks with their lines. markdown-it decides what each line is."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

from gitnotebook.errors import UnreadableError
from gitnotebook.format.escaping import unescape
from gitnotebook.model.layout import MAX_NESTING

# A fence with this name only keeps formatters away from its lines, and is no part of the text.
AS_TYPED = "as-typed"

# Word processors and chat windows write these bullets. A dash is one only at the margin: further in, it is prose.
_OTHER_BULLET = re.compile(r"^(?:([ \t]*)[•◦▪‣●·]|–)[ \t]", re.MULTILINE)
# In the indent and marker of a line, a no-break space is a slip of the keyboard or comes from a web page.
_MARGIN = r"(?m)^[ \t\xa0]*(?:(?:#{1,6}|[-*+•◦▪‣●·–]|\d+[.)])[ \xa0]+)?"
# Every rule is tried on every line. Most files show no sign of these, and are parsed faster without them.
_RARE_RULES = ["table", "fence", "blockquote", "hr", "html_block", "lheading"]
_RARE_SIGN = re.compile(r"(?m)[|>]|```|~~~|<!--|[-=*_][ \t]*$")
_KINDS = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "blockquote_open": "quote",
    "table_open": "table",
    "fence": "fence",
    "html_block": "comment",
    "hr": "rule",
}


class Block(NamedTuple):
    """A block covers lines `start` up to `end`, counted from 0.

    `text` is the inline source of a paragraph or heading.
    """

    kind: str
    start: int
    end: int
    markup: str
    text: str
    children: list["Block"]


def _comment_only(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Accept an HTML block only if it is a comment. Any other would swallow the heading on the line after it."""
    opens_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return opens_comment and html_block(state, start, end, silent)


def block_parser() -> MarkdownIt:
    # A list and its item are two of markdown-it's levels. Past its limit it drops text silently, so ours comes first.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 10}).enable("table")
    # An over-indented bullet is still a bullet, and `[x]: done` is no link definition.
    parser.disable(["code", "reference", "inline", "text_join"])
    parser.block.ruler.at("html_block", _comment_only, {"alt": ["paragraph", "blockquote"]})
    return parser


@cache
def _parser(has_rare_blocks: bool) -> MarkdownIt:
    return block_parser() if has_rare_blocks else block_parser().disable(_RARE_RULES)


def _with_plain_bullets(source: str, is_ours: bool) -> str:
    """Turn other bullets into Markdown's.

    The tool writes none, so inside one of its own items such a sign is text that a formatter has wrapped to the start
    of a line.
    """
    if not is_ours or not _OTHER_BULLET.search(source):
        return _OTHER_BULLET.sub(r"\1- ", source)
    lines = []
    is_in_item = False
    for line in source.split("\n"):
        is_in_item = bool(re.match(r"\s*(?:[-+*]|\d+[.)])\s", line)) or (is_in_item and line[:1].isspace())
        is_wrapped = is_in_item and not re.match(r"\s*\S\s+[\w*]+:", line)  # A label shows a detail added by hand.
        lines.append(line if is_wrapped else _OTHER_BULLET.sub(r"\1- ", line))
    return "\n".join(lines)


def parse_blocks(path: str, lines: Sequence[str], is_ours: bool = False) -> list[Block]:
    """Parse lines into blocks. `is_ours` says that the tool wrote the file."""
    source = "\n".join(lines) + "\n"
    if "\xa0" in source:
        source = re.sub(_MARGIN, lambda margin: margin[0].replace("\xa0", " "), source)
    source = _with_plain_bullets(source, is_ours)
    top: list[Block] = []
    open_blocks: list[list[Block]] = [top]
    depth = 0
    for token in _parser(_RARE_SIGN.search(source) is not None).parse(source):
        siblings = open_blocks[-1]
        if token.tag in ("li", "blockquote"):
            depth += token.nesting
        if token.nesting < 0:
            open_blocks.pop()
            continue
        start, end = token.map or (0, 0)
        if depth > MAX_NESTING:
            problem = f"lists or quotes are nested more than {MAX_NESTING} levels deep"
            raise UnreadableError(path, start + 1, "too-deep", problem, "Flatten them.")
        if token.type == "inline":
            kind, start, end, markup, _, children = open_blocks[-2][-1]
            open_blocks[-2][-1] = Block(kind, start, end, markup, token.content, children)
            continue
        while end - 1 > start and not lines[end - 1].strip():
            end -= 1
        block = Block(_KINDS.get(token.type, "cell"), start, end, token.markup, token.content, [])
        siblings.append(block)
        if token.nesting > 0:
            open_blocks.append(block.children)
    return top


def is_unclosed(block: Block, lines: Sequence[str]) -> bool:
    """Tell whether a block is a code fence or comment that runs on to the end of the file."""
    last = lines[block.end - 1].strip(" \t")
    if block.kind == "comment":
        return "-->" not in last
    closes = block.end - block.start > 1 and last.startswith(block.markup) and not last.strip(block.markup[:1])
    return block.kind == "fence" and not closes


def verbatim_lines(blocks: Sequence[Block]) -> set[int]:
    """Return the lines inside code fences, where a backslash is only a backslash."""
    lines: set[int] = set()
    for block in blocks:
        lines.update(range(block.start, block.end) if block.kind == "fence" else verbatim_lines(block.children))
    return lines


def meant_lines(lines: Sequence[str], block: Block, undo: Callable[[str], str] = unescape) -> list[str]:
    """Return a block's lines without what is only there for Markdown or a formatter.

    `undo` takes the escapes out of one.
    """
    if block.kind == "fence" and lines[block.start] == block.markup + AS_TYPED and not is_unclosed(block, lines):
        return list(lines[block.start + 1 : block.end - 1])
    verbatim, numbers = verbatim_lines([block]), dict(_counted_up(block, lines))
    numbered = ((at, numbers.get(at, lines[at])) for at in range(block.start, block.end))
    return [line if at in verbatim else undo(line) for at, line in numbered]


def _counted_up(block: Block, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the first lines of the items in lists that go 1, 1, 1, with the numbers that Markdown shows for them."""
    for child in block.children:
        yield from _counted_up(child, lines)
    if block.kind != "list" or block.markup not in (".", ")"):
        return
    matches = (re.fullmatch(r"([\s>]*)(\d+)([.)].*)", lines[item.start]) for item in block.children)
    numbered = list(filter(None, matches))
    if len(numbered) == len(block.children) and all(int(found[2]) == 1 for found in numbered[1:]):
        for number, (item, found) in enumerate(zip(block.children, numbered, strict=True), int(numbered[0][2])):
            yield item.start, f"{found[1]}{number}{found[3]}"


def prose(lines: Sequence[str], blocks: Sequence[Block]) -> str:
    """Return the text of some blocks as their author meant it: escapes undone, comments left out, lines kept."""
    shown = [block for block in blocks if block.kind != "comment" or not block.text.rstrip().endswith("-->")]
    while shown and shown[-1].kind == "rule":
        shown.pop()
    text: list[str] = []
    for previous, block in zip([None, *shown], shown, strict=False):
        gap = lines[previous.end : block.start] if previous else []
        text += [""] if "".join(gap).strip() else gap
        text += meant_lines(lines, block)
    return "\n".join(line.rstrip() for line in text).strip()
