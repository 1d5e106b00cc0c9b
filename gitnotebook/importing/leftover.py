"""Keep as text whatever a source's records do not say in full."""

import re
from collections.abc import Iterable

from gitnotebook.format.escaping import unescape
from gitnotebook.format.markdown import Block, verbatim_lines
from gitnotebook.importing.material import Material, Passage
from gitnotebook.importing.outline import Outline
from gitnotebook.model.vocabulary import CLOSING_SECTIONS, detail_named

_MARKER = re.compile(r"^[\s#*>+-]*(?:\d+(?:\.\d+)*[.)]?\s)?")


def keep_the_rest(outline: Outline, material: Material) -> None:
    """Fill in the material's passages. Those about the next steps come first, and those of earlier sessions last."""
    blocks = [block for node in outline.root.walk() for block in node.blocks]
    code = verbatim_lines(blocks)

    def take_if_said(lines: range, texts: Iterable[str]) -> None:
        said = _words(texts)
        written = _words(_MARKER.sub("", unescape(outline.lines[at])) for at in lines)
        if code.isdisjoint(lines) and all(word in said or detail_named(word) for word in written):
            outline.taken.update(lines)

    take_if_said(material.summary_lines, [material.summary])
    # A briefing does not list what is finished, so that stays in the text too.
    for entry in (entry for entry in material.entries if entry.section not in CLOSING_SECTIONS):
        take_if_said(range(entry.line, entry.end), [entry.text, *entry.details.values(), *entry.paths])
    for lesson in material.lessons:
        outline.taken.update(range(lesson.line, lesson.end))
    for table in (block for block in blocks if block.kind == "table"):
        _keep_whole(outline, table)
    for node in outline.root.walk():
        if not outline.taken.isdisjoint(range(node.body, node.end)):
            outline.take_heading(node)
    steps = [entry.line for entry in material.entries if entry.section == "next_steps" and entry.end]

    def place(passage: Passage) -> tuple[bool, bool]:
        is_earlier = any(passage.lines.start in lines for lines in material.earlier_lines)
        return is_earlier, not any(line in passage.lines for line in steps)

    material.headings, material.passages = outline.taken_headings(), sorted(outline.passages(), key=place)


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"[^\W_]+", text.casefold())}


def _keep_whole(outline: Outline, table: Block) -> None:
    """A table goes only if all its rows do."""
    if table.end > table.start + 2 and outline.taken.issuperset(range(table.start + 2, table.end)):
        outline.take(table)
        outline.column_names += (cell.text for cell in table.children[0].children[0].children)
    else:
        outline.taken.difference_update(range(table.start, table.end))
