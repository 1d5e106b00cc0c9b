"""Changing a handover's Markdown in place. Lines that need not change keep their bytes."""

import re
from collections.abc import Iterable, Mapping, Sequence

from gitnotebook.notebook.document import Edit, apply_edits
from gitnotebook.notebook.escaping import escape_heading
from gitnotebook.notebook.front_matter import front_matter_edits
from gitnotebook.notebook.handover import Entry, Run, Section
from gitnotebook.notebook.handover_parser import handover_from, read_handover_document
from gitnotebook.notebook.runs import run_lines
from gitnotebook.notebook.vocabulary import SECTIONS, heading_of
from gitnotebook.recording.rendering import entry_lines, prose_lines

_EARLIER_RUNS_KEPT = 3
_BULLET = re.compile(r"([ \t]*)(?:(\d+)([.)])|([-+*•◦▪‣●·–]))\s")


class DraftEditor:
    """The file is parsed again after each change, so `handover` always says what a reader would."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self._load(content)

    def _load(self, content: bytes) -> None:
        self.content = content
        self._document = read_handover_document(self.path, content)
        self.handover = handover_from(self.path, self._document)

    def _apply(self, edits: Iterable[Edit]) -> None:
        if edits := list(edits):
            self._load(apply_edits(self.content, edits))

    def set_front_matter(self, changes: Mapping[str, object]) -> None:
        self._apply(front_matter_edits(self._document.front, changes))

    def set_title(self, title: str) -> None:
        heading, blocks = f"# {escape_heading(title)}", self._document.blocks
        if self.handover.title and title != self.handover.title:
            self._apply([(blocks[0].start, blocks[0].end, [heading])])
        elif not self.handover.title:
            self._apply([(self._document.front.end, self._document.front.end, [heading, ""])])

    def set_summary(self, summary: str) -> None:
        if summary != self.handover.summary:
            self.set_section("summary", prose_lines(summary))

    def set_next_steps(self, steps: Sequence[str]) -> None:
        if list(steps) != self.handover.next_steps:
            bullets = (entry_lines(Entry("next_steps", step), f"{at}. ") for at, step in enumerate(steps, start=1))
            # A ticked step is a completed item, and stays.
            ticked = (entry for entry in self.handover.entries if entry.listed == "next_steps" != entry.section)
            kept = [line for entry in ticked for line in self._document.lines[entry.line : entry.end]]
            self.set_section("next_steps", [*kept, *[""] * bool(kept), *(line for lines in bullets for line in lines)])

    def set_section(self, key: str, lines: list[str]) -> None:
        if sections := self._sections(key):
            self._apply([(sections[0].body, sections[0].end, lines), *map(self._removal, sections[1:])])
        else:
            self._add_section(key, heading_of(key), lines)

    def add_other_section(self, heading: str, text: str) -> None:
        if not any((section.heading, section.text) == (heading, text) for section in self.handover.sections):
            self._add_section("", heading, prose_lines(text) if text else [])

    def add_run(self, run: Run) -> None:
        """It replaces an earlier run of the same command on the same content, and only a few others are kept."""
        same = [old for old in self.handover.runs if (old.name, old.command) == (run.name, run.command)]
        spent = [old for at, old in enumerate(same[::-1]) if old.files == run.files or at >= _EARLIER_RUNS_KEPT]
        self._apply((old.line, old.end, []) for old in spent)
        section = next(reversed(self._sections("verification")), None)
        if section is None:
            self._add_section("verification", heading_of("verification"), run_lines(run))
        else:
            self._apply([(section.end, section.end, [*[""] * bool(section.text), *run_lines(run)])])

    def set_entries(self, wanted: Sequence[Entry]) -> None:
        """Entries that have lines are rewritten there if they changed, the others appended, and the rest removed."""
        placed = {entry.line: entry for entry in wanted if entry.end}
        edits: list[Edit] = []
        emptied = set()
        gaining = {entry.listed for entry in wanted if not entry.end}
        for entry in self.handover.entries:
            bullet = self._bullet(entry)
            if entry.line not in placed:
                edits.append((entry.line, entry.end, []))
                emptied.add(entry.listed)
            # A paragraph is an entry only while its section has no list, so it becomes a bullet with the first.
            elif placed[entry.line] != entry or (not bullet and entry.listed in gaining):
                ticked = "[x] " if entry.section != entry.listed else ""
                first, *details = entry_lines(placed[entry.line], bullet or "- ")
                edits.append(
                    (entry.line, entry.end, [first.replace(bullet or "- ", (bullet or "- ") + ticked, 1), *details])
                )
        self._apply(edits)
        for key in (key for key in SECTIONS if key in gaining):
            self._append(key, [entry for entry in wanted if not entry.end and entry.listed == key])
        left_empty = (section for section in self.handover.sections if section.key in emptied)
        self._apply(self._removal(section) for section in left_empty if section.body == section.end)

    def _sections(self, key: str) -> list[Section]:
        return [section for section in self.handover.sections if section.key == key]

    def _removal(self, section: Section) -> Edit:
        after = self._document.lines[section.end : section.end + 1]
        return section.line, section.end + (after == [""]), []

    def _bullet(self, entry: Entry, advance: int = 0) -> str:
        found = _BULLET.match(self._document.lines[entry.line])
        if not found:
            return ""
        return f"{found[1]}{found[4] or f'{int(found[2]) + advance}{found[3]}'} "

    def _append(self, key: str, entries: Sequence[Entry]) -> None:
        last = next((entry for entry in reversed(self.handover.entries) if entry.listed == key), None)
        bullets = [self._bullet(last, at + 1) if last else "- " for at in range(len(entries))]
        lines = [line for entry, bullet in zip(entries, bullets, strict=True) for line in entry_lines(entry, bullet)]
        section = next(reversed(self._sections(key)), None)
        if last:
            self._apply([(last.end, last.end, lines)])
        elif section and section.text:
            self._apply([(section.end, section.end, ["", *lines])])
        elif section:
            self._apply([(section.body, section.end, lines)])
        else:
            self._add_section(key, heading_of(key), lines)

    def _add_section(self, key: str, heading: str, lines: list[str]) -> None:
        sections, existing = self.handover.sections, self._document.lines
        order = list(SECTIONS)
        later = order[order.index(key) + 1 :] if key else ()
        at = next((section.line for section in sections if section.key in later), len(existing))
        marks = (re.match(r"#+ ", existing[section.line]) for section in sections if section.heading)
        mark = min((found[0] for found in marks if found), key=len, default="## ")
        before = [""] if at > self._document.front.end and existing[at - 1].strip() else []
        after = [""] if at < len(existing) else []
        self._apply([(at, at, [*before, mark + escape_heading(heading), *lines, *after])])
