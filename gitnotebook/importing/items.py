"""Turn bullets and table rows into entries of a handover. Each entry knows the lines that it came from."""

import re
from collections.abc import Iterator, Sequence

from gitnotebook.format.markdown import Block
from gitnotebook.importing.material import NOT_RECORDED
from gitnotebook.importing.outline import Outline, table_rows
from gitnotebook.importing.section_words import marked_status, only_points, says_none, status_of
from gitnotebook.importing.wording import labelled, run_together, words_of
from gitnotebook.model.handover import Entry
from gitnotebook.model.vocabulary import OWN_DETAILS, detail_named, is_placeholder
from gitnotebook.text import clip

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
_MAIN_COLUMN = re.compile(r"task|item|action|step|decisione?|risk|issue|problema?|blocker|attività")
_STATUS_COLUMN = re.compile(r"status|stato|state")
_CONTEXT_BYTES = 400


def _section_for(section: str, text: str, status: str) -> str:
    """Return where an item belongs once its own marks are heeded. That is nowhere for what is over, or only asked."""
    if section in ("decisions", "constraints"):
        is_open = re.search(r"(?i)\?\W*$|\b(?:tbd|undecided|to be decided)\b|^\W*(?:open|proposed|pending)\W*:", text)
        if text.startswith("~~"):
            return "dropped"
        return "" if is_open or status in ("pending", "blocked") else section
    if section in _WORK:
        return status if status and (status != "pending" or section == "completed") else section
    return "" if status in ("completed", "dropped") else section


def make_entry(section: str, text: str, more: Sequence[str] = (), status: str = "") -> Entry | None:
    """Make an entry, or return None for text that is none. `more` is what stands under it."""
    section = _section_for(section, text, status or marked_status(text))
    text = _TICK.sub("", text).strip()
    if not section or is_placeholder(text) or not words_of(text) or only_points(text) or re.search("[├└│]", text):
        return None
    if says_none(text) and section not in ("decisions", "constraints"):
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
    if "context" in details:
        details["context"] = clip(details["context"], _CONTEXT_BYTES)
    return Entry(section, text, details=details)


def reason_in(section: str, text: str) -> str:
    """Return what follows `because` in a decision, or `waiting on` in a blocked item."""
    reason = "".join(re.split(_NEEDED[section][1], f" {text}", maxsplit=1)[1:])
    return "" if is_placeholder(reason) else reason


def paragraphs_in(block: Block) -> Iterator[Block]:
    """Yield a block's paragraphs, however deep. Code and tables are never part of an item."""
    if block.kind == "paragraph":
        yield block
    elif block.kind in ("list", "item", "quote"):
        for child in block.children:
            yield from paragraphs_in(child)


def entry_of(outline: Outline, section: str, block: Block, group: Sequence[str] = ()) -> Iterator[Entry]:
    """Make an entry of a bullet or a paragraph. `group` is the subheadings that it stands under."""
    paragraphs = list(paragraphs_in(block))
    if paragraphs and paragraphs[0].start == block.start:
        first, *more = outline.texts(paragraphs) or [""]
        if entry := make_entry(section, first, [*more, *group]):
            yield entry._replace(line=block.start, end=block.end)


def entries_of(outline: Outline, section: str, block: Block, group: Sequence[str] = ()) -> Iterator[Entry]:
    """Make an entry of each bullet of a list, or of each row of a table that has a column for such things."""
    if block.kind == "list":
        for bullet in block.children:
            yield from entry_of(outline, section, bullet, group)
    elif block.kind == "table":
        header, *rows = table_rows(block)
        main, status = column_named(header, _MAIN_COLUMN), column_named(header, _STATUS_COLUMN)
        for line, row in enumerate(rows, start=block.start + 2):
            mark = "" if status is None else status_of(row[status])
            if main is not None and (entry := make_entry(section, row[main], other_cells(header, row, main), mark)):
                yield entry._replace(line=line, end=line + 1)


def column_named(header: Sequence[str], name: re.Pattern[str]) -> int | None:
    return next((at for at, cell in enumerate(header) if name.fullmatch(words_of(cell))), None)


def other_cells(header: Sequence[str], row: Sequence[str], main: int) -> list[str]:
    cells = enumerate(zip(header, row, strict=True))
    return [f"{name}: {cell}".removeprefix(": ") for at, (name, cell) in cells if at != main and cell.strip("-—– ")]
