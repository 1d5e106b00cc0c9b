"""Adding a source's text to the end of the manual."""

from collections.abc import Iterator

from gitnotebook.importing.material import DIGEST_KEY
from gitnotebook.importing.sources import Source
from gitnotebook.notebook.markdown import Block, parse_blocks
from gitnotebook.recording.rendering import closed_lines
from gitnotebook.text import normalise


def manual_mark(source: Source) -> str:
    return f"{DIGEST_KEY}: {source.digest} -->"


def manual_addition(manual: str, source: Source, text: str) -> list[str]:
    """The lines to append: all of a new source, and of a changed one the paragraphs and bullets that are new."""
    opening = f"<!-- imported: {source.name.replace('-->', '')}, "
    lines = text.split("\n")
    present = {normalise(piece) for _, piece in _pieces(source, manual.split("\n"))}
    pieces = list(_pieces(source, lines))
    if all(normalise(piece) in present for _, piece in pieces):
        return []
    if opening in manual:
        lines, heading = [], ""
        for block, piece in pieces:
            if block.kind == "heading":
                heading = piece
            elif normalise(piece) not in present:
                lines += [*[heading, ""] * bool(heading), *piece.split("\n"), ""]
                heading = ""
    existing = manual.split("\n")
    ending = closed_lines(existing)[len(existing) :]
    added = closed_lines("\n".join(lines).strip().split("\n"))
    return [*ending, *[""] * bool(manual), opening + manual_mark(source), "", *added] if lines else []


def _pieces(source: Source, lines: list[str]) -> Iterator[tuple[Block, str]]:
    for block in parse_blocks(source.shown, lines):
        for piece in block.children if block.kind == "list" else [block]:
            yield piece, "\n".join(lines[piece.start : piece.end])
