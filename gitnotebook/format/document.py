"""Parse a Markdown file with front matter, and edit it while keeping every other byte."""

import codecs
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitnotebook.errors import UnreadableError
from gitnotebook.format.decoding import decode
from gitnotebook.format.front_matter import FrontMatter, parse_front_matter
from gitnotebook.format.markdown import Block, parse_blocks
from gitnotebook.format.state_seal import named_digest

# An edit replaces the lines from the first number up to the second, counted from 0.
Edit = tuple[int, int, list[str]]


class Document(NamedTuple):
    lines: list[str]
    front: FrontMatter
    blocks: list[Block]


def lines_of(path: str, content: bytes) -> list[str]:
    return decode(path, content).removesuffix("\n").split("\n") if content else []


def parse_document(path: str, content: bytes) -> Document:
    lines = lines_of(path, content)
    front = parse_front_matter(path, lines)
    body = [*lines[: front.start], *[""] * (front.end - front.start), *lines[front.end :]]
    is_ours = {"started", "author"} <= front.values.keys() or bool(named_digest("\n".join(lines[:20])))
    blocks = parse_blocks(path, body, is_ours)
    refuse_conflicts(path, body, blocks)
    return Document(lines, front, blocks)


def refuse_conflicts(path: str, lines: Sequence[str], blocks: Sequence[Block]) -> None:
    fenced = {at for block in blocks if block.kind == "fence" for at in range(block.start, block.end)}
    for at, line in enumerate(lines):
        if line.startswith("<<<<<<< ") and at not in fenced:
            fix = "Resolve the conflict and remove the markers."
            raise UnreadableError(path, at + 1, "conflict", "the file holds merge conflict markers", fix)


def apply_edits(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits, giving new lines the file's own line ends.

    Edits must not overlap; those at one place keep their order.
    """
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    lines = content.removeprefix(mark).splitlines(keepends=True)
    first_end = re.search(rb"\r\n?|\n", content)
    line_end = first_end[0] if first_end else b"\n"
    result: list[bytes] = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        result += lines[position:start]
        if replacement and result and not result[-1].endswith((b"\n", b"\r")):
            result[-1] += line_end
        result += (line.encode() + line_end for line in replacement)
        position = max(position, end)
    return mark + b"".join(result + lines[position:])
