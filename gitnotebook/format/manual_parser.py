"""Read the manual: free Markdown, split at the places where the briefing may cut it."""

import re

from gitnotebook.format.decoding import decode
from gitnotebook.format.escaping import unescape
from gitnotebook.format.markdown import Block, meant_lines, parse_blocks


def parse_manual(path: str, content: bytes) -> list[str]:
    """Return the manual's paragraphs and bullets as written.

    A heading goes with the text below it, and is dropped if it has none.
    """
    lines = decode(path, content).split("\n")

    def sources(block: Block) -> list[str]:
        meant = meant_lines(lines, block, _without_formatting)
        if block.kind != "list":
            return ["\n".join(meant)]
        return ["\n".join(meant[item.start - block.start : item.end - block.start]) for item in block.children]

    pieces: list[str] = []
    headings: list[Block] = []
    for position, block in enumerate(parse_blocks(path, lines)):
        if block.kind == "heading" and block.markup.startswith("#"):
            # The briefing labels the manual itself, so this title would only say the same again.
            if position or block.text.lower() not in ("manual", "manuale"):
                headings = [*(above for above in headings if above.markup < block.markup), block]
        elif block.kind != "rule" and not (block.kind == "comment" and block.text.rstrip().endswith("-->")):
            first, *rest = sources(block)
            pieces += ["\n".join([*(sources(heading)[0] for heading in headings), first]), *rest]
            headings = []
    return pieces


def _without_formatting(line: str) -> str:
    """Undo a formatter's escapes.

    Indented code, and a line with a backslash that no formatter writes, such as in `a\\.b`, are meant as typed.
    """
    is_code = re.match(r"(?: {4}|\t)\s*(?![-+*] |\d+[.)] )\S", line)
    escaped = re.findall(r"(?<!\d)\\(.)|\\([^.)])", line)
    is_typed = any("".join(groups) not in "\\*_[]<>`&#+-=~" for groups in escaped)
    return line if is_code or is_typed else unescape(line)
