"""Turn bullets, paragraphs and table rows into entries of a handover."""

import re
from collections.abc import Iterator, Sequence

from gitnotebook.format.markdown import Block
from gitnotebook.importing.material import NOT_RECORDED
from gitnotebook.importing.outline import Outline, table_rows
from gitnotebook.importing.section_words import forbids, marked_status, only_points, says_none, status_of
from gitnotebook.importing.wording import bold_line, labelled, run_together, words_of
from gitnotebook.model.handover import Entry
from gitnotebook.model.vocabulary import OWN_DETAILS, detail_named, is_placeholder

_WORK = ("next_steps", "pending", "blocked", "goals", "completed")
_TICK = re.compile(r"^(?:\[[ xX]?\]|[✅✔✓☑⬜☐]\ufe0f?)\s*")
_OTHER_LABELS = {"motivazione": "why", "reasoning": "why", "resolution": "fix", "blocker": "on"}
# Each of these sections needs a detail. This gives its name, and the words that bring it in within a sentence.
_NEEDED = {
    "decisions": (
        "why",
        r"(?i)[\s,;—–-]+(?:because(?! of)|perché|poiché|weil|porque|[*_]*(?:why|reason|rationale"
        r"|motivo)[*_]*:[*_]*)\s+",
    ),
    "blocked": (
        "on",
        r"(?i)[\s,;:—–-]+(?:(?:is )?(?:blocked|waiting|waits) (?:on|for|by)|in attesa di|bloccat[oa] da):?\s+",
    ),
}
_MAIN_COLUMN = re.compile(
    r"\b(?:tasks?|items?|title|actions?|steps?|decisione?|risk|issue|problema?|blocker|what|attività)$"
)
_SIDE_COLUMN = re.compile(r"|id|n|no|nr|date|data|when|status|stato|state|priority|priorità|prio|p|severity|order")
_STATUS_COLUMN = re.compile(r"status|stato|state|done|progress")


def make_entry(section: str, text: str, more: Sequence[str] = (), status: str = "") -> Entry | None:
    """Make an entry, or return None for text that says nothing.

    A status mark can move an item of work to another section.
    """
    status = status or marked_status(text)
    if section in ("decisions", "constraints") and text.startswith("~~"):
        section = "dropped"
    elif section in _WORK and status and (status != "pending" or section == "completed"):
        section = status
    text = _TICK.sub("", text).strip()
    if is_placeholder(text) or not words_of(text) or (says_none(text) and section not in ("decisions", "constraints")):
        return None
    if only_points(text):
        return None
    found: dict[str, list[str]] = {}
    for line in more:
        label, value = labelled(line)
        detail = detail_named(label) or _OTHER_LABELS.get(words_of(label), "")
        # The other details refer to things in a notebook, which the author of this text did not mean.
        is_own = detail in OWN_DETAILS.get(section, ()) and detail not in ("replaces", "paths", "repeats")
        detail, value = (detail, value) if is_own and not is_placeholder(value) else ("context", line)
        found.setdefault(detail, []).append(value)
    details = {key: value for key, values in found.items() if not is_placeholder(value := run_together(values))}
    if section in _NEEDED and _NEEDED[section][0] not in details:
        # The sentence stays whole: only its author knows where the reason ends.
        reason = reason_in(section, text) or reason_in(section, details.get("context", ""))
        details[_NEEDED[section][0]] = reason or NOT_RECORDED
    return Entry(section, text, details=details)


def reason_in(section: str, text: str) -> str:
    """Return what follows `because` in a decision, or `waiting on` in a blocked item."""
    reason = "".join(re.split(_NEEDED[section][1], f" {text}", maxsplit=1)[1:])
    return "" if is_placeholder(reason) else reason


def loses_layout(block: Block) -> bool:
    """Tell whether a block holds code, a table or a comment.

    These do not survive being put on one line, so the original is kept as well.
    """
    return block.kind in ("fence", "table", "comment") or any(map(loses_layout, block.children))


def take_entries(outline: Outline, section: str, blocks: Sequence[Block], group: Sequence[str]) -> Iterator[Entry]:
    """Take a section's entries.

    Beside a list or a table, paragraphs only introduce. `group` is the subheadings that the blocks stand under.
    """
    blocks = [inner for block in blocks for inner in (block.children if _is_quoted_list(block) else [block])]
    structured = [block for block in blocks if block.kind in ("list", "table")]
    if section == "next_steps" and structured and _states_a_step(blocks[0]):
        yield from take_entry(outline, section, blocks[:1], group)
    for block in structured:
        lead_in = blocks[: blocks.index(block)][-1:]
        if section in ("next_steps", "pending") and any(forbids(one.text) for one in lead_in):
            continue
        if block.kind == "table":
            yield from take_rows(outline, section, block, group)
        else:
            for bullet in block.children:
                yield from take_entry(outline, section, [bullet], group)
    if not structured:
        yield from _take_paragraphs(outline, section, blocks, group)


def _take_paragraphs(outline: Outline, section: str, blocks: Sequence[Block], group: Sequence[str]) -> Iterator[Entry]:
    """Make an entry of each paragraph and the code below it, or of each line where all are marked or labelled."""
    starts = [at for at, block in enumerate(blocks) if block.kind != "fence" or at == 0]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        lines = blocks[start].text.split("\n") if end == start + 1 and blocks[start].kind == "paragraph" else []
        if len(lines) > 1 and all(marked_status(line) or labelled(line)[0] for line in lines):
            entries = [make_entry(section, line, group) for line in lines]
            if all(entries):
                outline.take(*blocks[start:end])
            yield from filter(None, entries)
        elif fenced := _list_in_fence(blocks[start]):
            yield from filter(None, (make_entry(section, line, group) for line in fenced))
        else:
            yield from take_entry(outline, section, blocks[start:end], group)


def _is_quoted_list(block: Block) -> bool:
    return block.kind == "quote" and [inner.kind for inner in block.children] == ["list"]


def _states_a_step(block: Block) -> bool:
    """Tell whether a block is a whole sentence in bold.

    That is then the step, and the lists after it are its details.
    """
    return block.kind == "paragraph" and bold_line(block.text).endswith((".", "!"))


def _list_in_fence(block: Block) -> list[str]:
    if block.kind != "fence":
        return []
    lines = filter(str.strip, block.text.split("\n"))
    bullets = [re.fullmatch(r"(?:\d+[.)]|[-*]) +(.+)", line) for line in lines if not line[0].isspace()]
    return [bullet[1] for bullet in bullets if bullet] if all(bullets) else []


def take_entry(outline: Outline, section: str, blocks: Sequence[Block], group: Sequence[str]) -> Iterator[Entry]:
    first, *more = outline.texts(blocks) or [""]
    if entry := make_entry(section, first, [*more, *group]):
        if not any(map(loses_layout, blocks)):
            outline.take(*blocks)
        yield entry


def has_statuses(table: Block) -> bool:
    header, *rows = table_rows(table)
    column = _status_column(header)
    is_about_work = not re.search(r"\b(?:files?|tests?|checks?|services?|suite)\b", words_of(header[0]))
    if column is None or not is_about_work:
        return False
    with_status = [row for row in rows if status_of(row[column])]
    return len(with_status) > len(rows) / 2


def _status_column(header: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(header) if _STATUS_COLUMN.fullmatch(words_of(name))), None)


def main_column(header: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """Find the column that says what each row is."""
    worded = [at for at in range(len(header)) if any(re.search(r"[^\W\d]{2}", row[at]) for row in rows)]
    named = [at for at in worded if _MAIN_COLUMN.search(words_of(header[at]))]
    if named:
        return named[0]
    return next((at for at in worded if not _SIDE_COLUMN.fullmatch(words_of(header[at]))), 0)


def other_cells(header: Sequence[str], row: Sequence[str], main: int) -> list[str]:
    cells = enumerate(zip(header, row, strict=True))
    return [f"{name}: {cell}".removeprefix(": ") for at, (name, cell) in cells if at != main and cell.strip("-—– ")]


def take_rows(outline: Outline, section: str, table: Block, group: Sequence[str]) -> Iterator[Entry]:
    header, *rows = table_rows(table)
    main, status = main_column(header, rows), _status_column(header)
    entries = [
        make_entry(
            section,
            row[main],
            [*other_cells(header, row, main), *group],
            "" if status is None else status_of(row[status]),
        )
        for row in rows
    ]
    if entries and all(entries):
        outline.take(table)
        outline.column_names += header
    yield from filter(None, entries)


def labelled_lines(outline: Outline, block: Block) -> Iterator[tuple[str, Sequence[Block]]]:
    """Yield each text that could be `Label: value`, with the blocks nested under it."""
    if block.kind == "paragraph":
        for text in re.split(r"\n(?=\W*[^\n:]{1,40}:)", block.text):
            yield from ((line, ()) for line in outline.texts([block._replace(text=text)]))
    elif block.kind == "item" and block.children[1:] and block.children[0].kind == "paragraph":
        yield "".join(outline.texts(block.children[:1])), block.children[1:]
    elif block.kind == "table":
        yield from ((": ".join(row), ()) for row in table_rows(block) if len(row) == 2)
    else:
        for child in block.children:
            yield from labelled_lines(outline, child)
