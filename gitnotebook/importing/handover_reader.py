"""Read a handover or a status file in its author's own layout."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from gitnotebook.format.markdown import Block
from gitnotebook.importing.earlier_sessions import earlier_sessions
from gitnotebook.importing.implied_steps import step_in_prose, steps_in_front_matter, steps_still_to_do
from gitnotebook.importing.items import (
    has_statuses,
    labelled_lines,
    loses_layout,
    make_entry,
    take_entries,
    take_entry,
    take_rows,
)
from gitnotebook.importing.material import Material
from gitnotebook.importing.outline import LABEL, Node, Outline
from gitnotebook.importing.section_words import (
    NEXT_TIERS,
    TEXT,
    announces_steps,
    forbids,
    guess_section,
    is_counted,
    is_generic,
    is_part,
    marked_status,
    remark_in,
)
from gitnotebook.importing.sources import Source
from gitnotebook.importing.wording import (
    bold_line,
    date_in,
    is_numbered,
    labelled,
    unnumbered,
    word_count,
    words_of,
)
from gitnotebook.model.handover import Entry
from gitnotebook.model.vocabulary import LIST_SECTIONS
from gitnotebook.text import clip

# These sections of an earlier session in the same file still hold. Its plans and troubles may be long over.
_LASTING = ("completed", "decisions")
_ONE_THING = re.compile(r"\b(?:decision|decisione|goal|objective|obiettivo)$")
_CONTEXT_BYTES = 400
# In this last tier, only the file's name or title says that it holds next steps.
_WHOLE_FILE = "whole_file"


class _Place(NamedTuple):
    """A place says where a heading stands: in which section, under which subheadings, and in which earlier session."""

    section: str = ""
    group: tuple[str, ...] = ()
    earlier: str = ""


def read_handover(source: Source, is_state: bool) -> Material:
    """Read a handover or a status file.

    In a status file, checklists and status tables are items wherever they stand. In a handover they seldom are.
    """
    outline = Outline(source, _label_in)
    untouched = set(outline.taken)
    names = (outline.title, os.path.splitext(source.file_name)[0])
    is_about_steps = any(re.match("next (?:step|action)|prossimi passi", words_of(name)) for name in names)
    tiers = [*NEXT_TIERS, _WHOLE_FILE] if is_about_steps else list(NEXT_TIERS)
    # The file is read again until it gives next steps: at each tier for the latest session, then for earlier ones.
    attempts = [(False, tier) for tier in tiers] + [(True, tier) for tier in NEXT_TIERS]
    for from_earlier, tier in attempts:
        outline.taken, outline.column_names = set(untouched), []
        material = _Reader(outline, is_state, tier, from_earlier).read()
        if tier == tiers[-1] and not from_earlier and not _has_steps(material.entries):
            to_do = [] if is_state else steps_still_to_do(outline, material.entries)
            material.implied_steps = steps_in_front_matter(outline) or step_in_prose(outline) or to_do
            material.entries += material.implied_steps
        if _has_steps(material.entries):
            break
    material.headings = outline.taken_headings()
    material.passages = outline.passages()
    return material


def _has_steps(entries: Iterable[Entry]) -> bool:
    return any(entry.section == "next_steps" for entry in entries)


def _label_in(line: str) -> str:
    if bold := bold_line(line):
        return "" if bold.endswith((".", "!")) and not is_numbered(bold) else bold
    bare = re.sub(r"^(?:<details>)? *<summary>(?:<\w+>)?([^<]+?):?(?:</\w+>)?</summary>", r"\1:", line).rstrip()
    is_set_off = bare.endswith(":") or bare.isupper() or bare.startswith("#")
    is_at_margin = re.match(r"[^\W\d]|#+\w", bare) is not None
    return bare.strip("#:") if is_at_margin and is_set_off and guess_section(bare.strip("#:")).is_plain else ""


def _has_checkbox(bullet: Block) -> bool:
    return any(re.match(r"\[[ xX]\] ", first.text) for first in bullet.children[:1])


def _may_be_work(node: Node) -> bool:
    return (
        is_numbered(node.title)
        or is_counted(node.title)
        or is_generic(node.title)
        or guess_section(node.title).is_plain
    )


def _lists_what_not_to_do(node: Node) -> bool:
    is_short = word_count(node.title) <= 4 and not is_numbered(node.title) and not node.children
    return is_short and forbids(f"{node.title}:") and [block.kind for block in node.content[:1]] == ["list"]


def _is_aside(node: Node) -> bool:
    return is_part(node.title) or guess_section(node.title).section == TEXT or words_of(node.title) in ("notes", "note")


def _only_introduces(node: Node, section: str) -> bool:
    """Tell whether the paragraphs under a heading lead up to its subheadings, which hold the items."""
    if not node.content or any(block.kind in ("list", "table") for block in node.content):
        return False
    has_items_below = any(child.level < LABEL and guess_section(child.title).section != TEXT for child in node.children)
    return has_items_below and (
        section != "next_steps" or node.content[-1].text.endswith(":") or is_numbered(node.children[0].title)
    )


class _Reader:
    def __init__(self, outline: Outline, is_state: bool, tier: str, steps_from_earlier: bool) -> None:
        self._outline = outline
        self._is_state = is_state
        self._tier = tier
        self._steps_from_earlier = steps_from_earlier
        self._entries: list[Entry] = []
        self._earlier_entries: list[Entry] = []
        self._session_with_steps = ""
        self._summaries: list[str] = []

    def read(self) -> Material:
        root = self._outline.root
        if self._tier == _WHOLE_FILE:
            self._read_all_as_steps(root)
        else:
            self._read_root(root)
        labels = (labelled(text)[0] for block in root.content for text, _ in labelled_lines(self._outline, block))
        if not any(self._summaries) or any(re.search("summary|riepilogo", words_of(label)) for label in labels):
            introduction_end = root.children[0].start if root.children else root.end
            self._summaries.insert(0, self._outline.take_text(0, introduction_end))
        summary = "\n\n".join(filter(None, self._summaries))
        return Material(self._outline.title, summary, [*self._earlier_entries[::-1], *self._entries])

    def _read_root(self, root: Node) -> None:
        guess = guess_section(root.title)
        # `# Next steps` may head a bare list, or a whole document that has sections of its own.
        section = self._section(guess.section) if guess.is_plain and guess.section != TEXT else ""
        holds_items = section == "pending" or (section == "next_steps" and all(map(_may_be_work, root.children)))
        if section in LIST_SECTIONS:
            self._add(take_entries(self._outline, section, root.content, ()), _Place())
        else:
            self._read_loose(root, _Place())
        self._read_children(root, _Place(section if holds_items else ""))

    def _read_all_as_steps(self, root: Node) -> None:
        if not root.children or any(block.kind in ("list", "table") for block in root.content):
            self._add(take_entries(self._outline, "next_steps", root.content, ()), _Place())
        for child in root.children:
            is_other = _is_aside(child) or (
                guess_section(child.title).is_plain and guess_section(child.title).section != "pending"
            )
            self._read(child, _Place("" if is_other else "next_steps"))

    def _section(self, guessed: str) -> str:
        if guessed not in NEXT_TIERS:
            return guessed
        return "next_steps" if guessed == self._tier else ""

    def _add(self, entries: Iterator[Entry], place: _Place) -> None:
        for entry in entries:
            if place.earlier and entry.section == "next_steps":
                self._session_with_steps = place.earlier
                context = "; ".join(filter(None, [entry.details.get("context"), place.earlier]))
                self._entries.append(entry._replace(details={"context": context}))
            elif place.earlier:
                self._earlier_entries.append(entry)
            else:
                self._entries.append(entry)

    def _counts(self, section: str, place: _Place) -> bool:
        if not place.earlier or section in _LASTING:
            return True
        return section == "next_steps" and self._steps_from_earlier and self._session_with_steps in ("", place.earlier)

    def _read_children(self, node: Node, place: _Place) -> None:
        earlier = [] if place.section in LIST_SECTIONS else earlier_sessions(node.children)
        for child in node.children:
            if child not in earlier:
                self._read(child, place)
        for child in earlier:
            self._read(child, _Place(earlier=child.title))

    def _read(self, node: Node, place: _Place) -> None:
        inherited = place.section if place.section in LIST_SECTIONS else ""
        is_done = marked_status(node.title) == "completed"
        if inherited in ("next_steps", "pending") and _lists_what_not_to_do(node):
            return
        if (section := self._section_named(node.title, inherited)) is not None:
            is_telling = re.search(r"\d" if section in _LASTING else r"^[^(].*\d", remark_in(node.title))
            self._read_section(node, _Place(section, (node.title,) if is_telling else (), place.earlier))
        elif not inherited:
            # The goals and plans of a phase that is over are history too.
            finished_phase = node.title if is_done and node.children else ""
            self._read_section(node, _Place(earlier=place.earlier or finished_phase))
        elif is_generic(node.title) or (guess_section(node.title).is_plain and not remark_in(node.title)):
            self._read_section(node, place)
        elif not is_counted(node.title) and not self._is_item(node):
            section = "completed" if is_done and inherited in ("next_steps", "pending") else inherited
            self._read_section(node, _Place(section, (*place.group, node.title), place.earlier))
        elif self._counts(inherited, place):
            self._add(self._heading_as_entry(node, place), place)

    def _section_named(self, heading: str, inherited: str) -> str | None:
        """Return the section that a heading starts, or None.

        Inside one, only a plain name does: others are items or groups.
        """
        section, is_plain = guess_section(heading)
        if not inherited:
            return self._section(section) if section else None
        if is_counted(heading) or (inherited == "next_steps" and section in NEXT_TIERS):
            return None
        if inherited == "next_steps" and section in ("pending", "goals") and not _has_steps(self._entries):
            return None
        if section in NEXT_TIERS and announces_steps(heading):
            return self._section(section)
        if section == TEXT and inherited != "next_steps":
            return TEXT
        if not is_plain or (is_part(labelled(heading)[0]) and remark_in(heading) and section == inherited):
            return None
        if section == "summary" or (inherited, section) == ("completed", "goals"):
            return TEXT
        return self._section(section)

    def _is_item(self, node: Node) -> bool:
        """Tell whether a subheading is itself the item, rather than the name of a group of them."""
        if not node.content:
            return all(child.level >= LABEL or is_part(child.title) for child in node.children)
        first = node.content[0]
        bullets = (bullet for block in node.content if block.kind == "list" for bullet in block.children)
        if not is_numbered(node.title) and any(map(_has_checkbox, bullets)):
            return False
        if is_numbered(node.title) or first.kind not in ("list", "table"):
            return not (first.text.endswith(":") and not is_numbered(node.title) and word_count(node.title) < 4)
        return any(is_part(labelled(text)[0]) for text in self._outline.texts(first.children[:1])[:1])

    def _heading_as_entry(self, node: Node, place: _Place) -> Iterator[Entry]:
        """Make an entry of a heading. What stands under it also stays there, unless it is short and plain."""
        below = [text for inner in node.walk() for text in self._texts_with_label(inner, inner is not node)]
        entry = make_entry(place.section, unnumbered(node.title), [*below, *place.group])
        if entry is None:
            return
        if node.children or any(map(loses_layout, node.content)) or len("".join(below)) > _CONTEXT_BYTES:
            yield entry._replace(details={key: clip(text, _CONTEXT_BYTES) for key, text in entry.details.items()})
        else:
            self._outline.take_heading(node)
            self._outline.take(*node.content)
            yield entry

    def _texts_with_label(self, node: Node, is_labelled: bool) -> list[str]:
        texts = self._outline.texts(node.content)
        return [f"{node.title}: {'; '.join(texts)}"] if is_labelled else texts

    def _read_section(self, node: Node, place: _Place) -> None:
        outline, section = self._outline, place.section
        if section in LIST_SECTIONS and self._counts(section, place):
            outline.take_heading(node)
            if not node.content and not node.children and guess_section(node.title).section:
                self._add(filter(None, [make_entry(section, remark_in(node.title).strip("()"))]), place)
            elif node.content and node.content[0].kind == "paragraph" and _ONE_THING.search(words_of(node.title)):
                self._add(self._one_thing(node, place), place)
            elif not _only_introduces(node, section):
                self._add(take_entries(outline, section, node.content, place.group), place)
        elif section != TEXT:
            self._read_loose(node, place)
        if section == "summary" and not place.earlier:
            outline.take_heading(node)
            ends = (child.start for child in node.children if child.level < LABEL or guess_section(child.title).section)
            end = next(ends, node.end)
            self._summaries.append(outline.take_text(node.body, end))
            node = replace(node, children=[child for child in node.children if child.start >= end])
        self._read_children(node, place)

    def _one_thing(self, node: Node, place: _Place) -> Iterator[Entry]:
        """Take a section that holds a single entry.

        Under `Decision`, a list after the first paragraph explains it, and is not more decisions.
        """
        first = node.content[0]
        if first.text.endswith(":") and ". " not in first.text:
            return take_entries(self._outline, place.section, node.content, place.group)
        return take_entry(self._outline, place.section, node.content[:1], place.group)

    def _read_loose(self, node: Node, place: _Place) -> None:
        """Read text in no section, which may still hold a `Next: …` line, a checklist or a table of statuses."""
        for block in node.content:
            self._add(self._labelled_entries(block, place), place)
            if not self._is_state or place.earlier:
                continue
            group = (node.title,) if node.level else ()
            if block.kind == "table" and has_statuses(block):
                self._outline.take_heading(node)
                self._add(take_rows(self._outline, "pending", block, group), place)
            if block.kind == "list":
                for bullet in filter(_has_checkbox, block.children):
                    self._outline.take_heading(node)
                    self._add(take_entry(self._outline, "pending", [bullet], group), place)

    def _labelled_entries(self, block: Block, place: _Place) -> Iterator[Entry]:
        """Make entries of labelled lines.

        The lines also stay where they are, since they are part of the text around them.
        """
        for text, nested in labelled_lines(self._outline, block):
            label, value = labelled(text)
            guess = guess_section(label)
            section = self._section(guess.section) if guess.is_plain else ""
            if section not in ("next_steps", "blocked", "goals", "pending") or not self._counts(section, place):
                continue
            if value:
                bullets = [[value, *self._outline.texts(nested)]]
            else:
                bullets = [self._outline.texts([bullet]) for inner in nested for bullet in inner.children]
            for first, *more in filter(None, bullets):
                if not (date_in(first) and len(first) < 20):
                    yield from filter(None, [make_entry(section, first, more)])
