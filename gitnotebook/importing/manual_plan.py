"""Add a source's text to the end of the manual."""

from collections.abc import Iterator

from gitnotebook.format.escaping import unescape
from gitnotebook.format.formatters import without_layout
from gitnotebook.format.markdown import Block, parse_blocks
from gitnotebook.importing.material import DIGEST_KEY
from gitnotebook.importing.sources import Source
from gitnotebook.recording.rendering import closed_lines
from gitnotebook.recording.tidying import tidy_lines
from gitnotebook.text import normalise


def manual_mark(source: Source) -> str:
    return f"{DIGEST_KEY}: {source.digest} -->"


def manual_addition(manual: str, source: Source, text: str) -> list[str]:
    """Return the lines to append: all of a new source, and of a changed one the paragraphs and bullets that are new."""
    opening = f"<!-- imported: {source.name.replace('-->', '')}, "
    parse_blocks(source.shown, text.split("\n"))  # This refuses text that is nested too deep, so none is cut short.
    lines = tidy_lines(closed_lines(text.split("\n")))
    present = {"", *(_words(piece) for _, piece in _pieces(source, manual.split("\n")))}
    pieces = list(_pieces(source, lines))
    if all(_words(piece) in present for _, piece in pieces):
        return []
    if opening in manual:
        lines, heading = [], ""
        for block, piece in pieces:
            if block.kind == "heading":
                heading = piece
            elif _words(piece) not in present:
                if heading:
                    lines += [heading, ""]
                lines += [*piece.split("\n"), ""]
                heading = ""
    existing = manual.split("\n")
    ending = closed_lines(existing)[len(existing) :]
    gap = [""] if manual else []
    added = tidy_lines(lines)
    return [*ending, *gap, opening + manual_mark(source), "", *added] if added else []


def _words(piece: str) -> str:
    """Reduce a piece to its words, because the manual may have been formatted since it was imported."""
    return normalise(without_layout(unescape(piece)))


def _pieces(source: Source, lines: list[str]) -> Iterator[tuple[Block, str]]:
    for block in parse_blocks(source.shown, lines):
        for piece in block.children if block.kind == "list" else [block]:
            yield piece, "\n".join(lines[piece.start : piece.end])
