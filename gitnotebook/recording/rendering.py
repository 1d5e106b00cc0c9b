"""Entries and prose as lines of Markdown."""

import re
from collections.abc import Mapping, Sequence

from gitnotebook.errors import UnreadableError
from gitnotebook.notebook.entry_parser import split_label
from gitnotebook.notebook.escaping import code_span, escape_inline, escape_line
from gitnotebook.notebook.front_matter import FrontMatter, front_matter_edits
from gitnotebook.notebook.handover import Entry
from gitnotebook.notebook.handover_parser import parse_handover
from gitnotebook.notebook.markdown import is_unclosed, parse_blocks, verbatim_lines
from gitnotebook.notebook.vocabulary import DETAILS, OWN_DETAILS, label_of, section_named
from gitnotebook.text import one_line, printable

_PROBE = "2000-01-01-probe.md"


def entry_lines(entry: Entry, bullet: str = "- ") -> list[str]:
    text = escape_line(entry.text)
    if split_label(text)[0] in OWN_DETAILS.get(entry.section, ()):
        text = text.replace(":", "\\:", 1)  # or it would be read as a detail of the entry above
    values = {key: [escape_inline(value)] for key, value in entry.details.items()}
    values["replaces"] = [f"{escape_inline(old.text)} [q:{old.id}]".lstrip() for old in entry.replaces]
    values["paths"] = [", ".join(map(code_span, entry.paths))] if entry.paths else []
    indent = " " * len(bullet.expandtabs(4))
    details = [f"{indent}- {label_of(key)}: {value}" for key in DETAILS for value in values.get(key, ())]
    if entry.section in ("next_steps", "risks"):  # they have no labelled details, so a label would be read as text
        details = [f"{indent}- {escape_line(value)}" for value in entry.details.values()]
    return [bullet + text + (f" [q:{entry.id}]" if entry.id else ""), *details]


def prose_lines(text: str) -> list[str]:
    """Lists and code fences stay Markdown if the text then reads back the same. Otherwise every line is escaped."""
    lines = text.split("\n")
    try:
        verbatim = verbatim_lines(parse_blocks(_PROBE, lines))
        light = [
            line if at in verbatim else escape_line(line) if re.match(r"\s*##? ", line) else escape_inline(line)
            for at, line in enumerate(lines)
        ]
        probe = parse_handover(_PROBE, "\n".join(["## Summary", *light, "", "## Risks", "- x"]).encode())
        if probe.summary == text and len(probe.sections) == 2 and len(probe.entries) == 1 and not probe.findings:
            return light
    except UnreadableError:
        pass
    return [re.sub(r"^(\s*)(?=\*\*|__|<<)", r"\1\\", escape_line(line)) for line in lines]


def quoted_lines(lines: Sequence[str]) -> list[str]:
    """In a block quote, no heading starts a section and no open fence outlives the text."""
    return [f"> {line}" if line else ">" for line in lines]


def closed_lines(lines: Sequence[str]) -> list[str]:
    """With the end of a fence or comment that was left open, and would hide whatever is written after it."""
    last = parse_blocks(_PROBE, lines)[-1:]
    return [*lines, *(block.markup or "-->" for block in last if is_unclosed(block, lines))]


def contained_lines(markdown: str) -> list[str]:
    """Someone's Markdown, as nearly unchanged as it can be without starting a section of a handover."""
    lines = closed_lines(markdown.split("\n"))
    blocks = parse_blocks(_PROBE, lines)
    for block in blocks:
        if block.kind == "heading" and (block.markup in ("#", "##") or section_named(block.text)):
            return quoted_lines(lines)
    verbatim = verbatim_lines(blocks)
    # `**Summary**` is a heading only at the margin, and one space changes nothing else about it.
    return [
        f" {line}" if at not in verbatim and line.startswith(("**", "__", "#")) and section_named(line) else line
        for at, line in enumerate(lines)
    ]


def front_matter_lines(values: Mapping[str, object]) -> list[str]:
    """With its fences. Keys set to None are left out."""
    return [line for _, _, lines in front_matter_edits(FrontMatter({}, {}), values) for line in lines]


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    def row(cells: Sequence[str]) -> str:
        return "| " + " | ".join(printable(one_line(cell)).replace("|", "\\|") for cell in cells) + " |"

    return [row(header), "|" + "---|" * len(header), *map(row, rows)]
