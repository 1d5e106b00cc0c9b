"""Write the part of the briefing that quotes what a recent import kept as text."""

import shlex
from collections.abc import Iterator, Sequence

from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import Line, Omission, Part, labelled, quoted
from gitnotebook.model.handover import Handover, short_id
from gitnotebook.text import clip, utc

_PASSAGE_BYTES = 300


def _texts(facts: Facts, files: Sequence[Handover]) -> Iterator[str]:
    """Yield what one source's handovers say, apart from what another part tells. The newest goes first."""
    headings: set[str] = set()
    for file in files:
        is_told = facts.lead_session is not None and file in facts.lead_session.files
        if file is files[0] and not is_told:
            yield "" if file.flag("auto_summary") else file.summary
            yield from (f"Next there: {step}" for step in file.next_steps)
        if not is_told:
            yield from (f"Problem: {entry.with_details}" for entry in file.under("problems"))
            yield from (f"Risk: {entry.in_full}" for entry in file.under("risks"))
        own = [section for section in file.sections if not section.key and section.heading not in headings]
        for section in own:
            is_opening = section.heading == f"From {file.field('imported').rpartition('/')[2]}"
            heading = "" if is_opening else f"## {section.heading.removesuffix(' (as imported)')}\n"
            yield heading + section.text
        headings.update(section.heading for section in own)


def _passages(text: str) -> Iterator[str]:
    """Cut text between lines, into pieces that are small enough to fill the room that there is."""
    passage = ""
    for line in filter(str.strip, text.split("\n")):
        if len(passage) + len(line) > _PASSAGE_BYTES and "\n" in passage.rstrip("\n"):
            yield passage.rstrip("\n")
            passage = ""
        passage += line + "\n"
    if passage:
        yield passage.rstrip("\n")


def imported_text(facts: Facts) -> Part:
    by_source: dict[str, list[Handover]] = {}
    for file in facts.recent_imports:
        by_source.setdefault(file.field("imported"), []).append(file)
    lines, unlisted = [], []
    for name, files in by_source.items():
        omission = Omission("imported passage", f"git quaderno show {shlex.quote(short_id(files[0].id))}")
        passages = [passage for text in _texts(facts, files) for passage in _passages(text)]
        opening = labelled(f"From {clip(name, 100)}, imported {utc(files[0].written, '%m-%d')}:")
        fitting = passages[: facts.budget // 40] if facts.budget else passages
        for turn, passage in enumerate(fitting):
            lines.append(Line(f"{opening}\n" * (not turn) + quoted(passage), omission, limit=1500, turn=turn))
        unlisted.append((omission, len(passages) - len(fitting)))
    heading = "IMPORTED TEXT (as its authors left it, apart from what became the records above)"
    return Part(heading, lines, 3000, priority=12, unlisted=unlisted)
