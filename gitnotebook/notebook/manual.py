"""Reading the manual: free Markdown, split at the places where the briefing may cut it."""

from gitnotebook.notebook.decoding import decode
from gitnotebook.notebook.markdown import Block, parse_blocks


def parse_manual(path: str, content: bytes) -> list[str]:
    """Paragraphs and bullets as written. A heading goes with the text below it, and is dropped if it has none."""
    lines = decode(path, content).split("\n")

    def source(block: Block) -> str:
        return "\n".join(lines[block.start : block.end])

    pieces: list[str] = []
    headings: list[Block] = []
    for position, block in enumerate(parse_blocks(path, lines)):
        if block.kind == "heading" and block.markup.startswith("#"):
            # The briefing labels the manual itself, so this title would only say the same again.
            if position or block.text.lower() not in ("manual", "manuale"):
                headings = [*(above for above in headings if above.markup < block.markup), block]
        elif block.kind != "rule" and not (block.kind == "comment" and block.text.rstrip().endswith("-->")):
            first, *rest = block.children if block.kind == "list" else [block]
            pieces += ["\n".join(map(source, [*headings, first])), *map(source, rest)]
            headings = []
    return pieces
