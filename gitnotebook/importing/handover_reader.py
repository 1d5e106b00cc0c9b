"""Read a handover or a status file. Only what its author plainly marked becomes a record, and the rest stays text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gitnotebook.format.markdown import Block
from gitnotebook.importing.earlier_sessions import earlier_sessions
from gitnotebook.importing.items import entries_of, entry_of, make_entry, paragraphs_in
from gitnotebook.importing.lesson_reader import lessons_under
from gitnotebook.importing.material import Material
from gitnotebook.importing.outline import LABEL, Node, Outline
from gitnotebook.importing.section_words import (
    LESSONS,
    RESUMING,
    forbids,
    is_counted,
    is_part,
    marked_status,
    names_one_thing,
    only_groups,
    qualifies,
    remark_in,
    section_of,
)
from gitnotebook.importing.sources import Source
from gitnotebook.importing.wording import bold_line, first_sentence, is_numbered, labelled, unnumbered, words_of
from gitnotebook.model.handover import Entry
from gitnotebook.text import one_line


def handover_outline(source: Source) -> Outline:
    return Outline(source, _label_in)


def read_handover(outline: Outline) -> Material:
    return _Reader(outline).read()


def _label_in(line: str) -> str:
    """Return the heading that a line stands in for: a bold one, or a section's bare name with a colon."""
    if bold := bold_line(line):
        return "" if bold.endswith((".", "!")) and not is_numbered(bold) else bold
    bare = line.rstrip()
    is_set_off = re.match(r"[^\W\d]", bare) and (bare.endswith(":") or bare.isupper())
    return bare.rstrip(":") if is_set_off and section_of(bare.rstrip(":")) else ""


def _section_of(node: Node) -> str:
    # In bold, `Problem:` or `Decision:` is a part of some account.
    return "" if node.level == LABEL and is_part(node.title) else section_of(node.title)


def _is_item(node: Node) -> bool:
    return (is_numbered(node.title) or is_counted(node.title)) and not only_groups(node.title)


def _opening_lists(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield the lists and tables that a heading is about. Those that follow other prose are about that."""
    introduction, has_begun = "", False
    for block in blocks:
        if block.kind in ("list", "table"):
            leads_in = introduction.endswith(":") and first_sentence(introduction) == introduction
            if forbids(introduction) or (introduction and not leads_in and block.markup not in (".", ")")):
                return
            has_begun = True
            yield block
        elif block.kind != "fence":
            if has_begun:
                return
            introduction = block.text


def _checkboxes(block: Block) -> Iterator[Block]:
    for child in block.children if block.kind in ("list", "item") else ():
        if child.kind == "item" and any(re.match(r"\[[ xX]\] ", first.text) for first in child.children[:1]):
            yield child
        else:
            yield from _checkboxes(child)


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._earlier: list[Node] = []
        self._current = list(self._of_latest_session(outline.root))
        self._uses = Counter(words_of(node.title) for node in self._current)
        self._material = Material(outline.title)
        self._steps: dict[str, list[Entry]] = {}

    def _of_latest_session(self, node: Node) -> Iterator[Node]:
        yield node
        earlier = earlier_sessions(node.children)
        self._earlier += earlier
        for child in node.children:
            # The goals and plans of a phase that is over are history too.
            is_over = child.children and marked_status(child.title) == "completed" and not section_of(child.title)
            if child not in earlier and not is_over:
                yield from self._of_latest_session(child)

    def read(self) -> Material:
        material, current = self._material, set(self._current)
        self._read(self._outline.root, current)
        # How to resume is not what comes next, if another heading speaks of that.
        others = (node.title for node in self._current if node.level and section_of(node.title) != RESUMING)
        resuming = [] if any(words_of(title).startswith("next ") for title in others) else self._steps.get(RESUMING)
        steps = self._steps.get("next_steps") or list(self._labelled_steps()) or resuming or []
        material.entries += steps
        recorded = {line for entry in material.entries for line in range(entry.line, entry.end)}
        recorded.update(line for lesson in material.lessons for line in range(lesson.line, lesson.end))
        for node in self._current:
            for box in (box for block in node.content for box in _checkboxes(block) if box.start not in recorded):
                material.entries += entry_of(self._outline, "pending", box, [node.title] if node.level else [])
        material.earlier_lines = [range(node.start, node.end) for node in self._earlier]
        return material

    def _read(self, node: Node, current: set[Node]) -> None:
        section, material = _section_of(node), self._material
        # Where one of these comes twice, each belongs to some part of the work, and nothing says which is in hand.
        if section in ("next_steps", RESUMING, "goals") and self._uses[words_of(node.title)] > 1:
            section = ""
        if section == LESSONS and node.level:
            material.lessons += lessons_under(self._outline, node)
            return
        if section == "summary" and not material.summary:
            for block in (block for block in node.content[:1] if block.kind == "paragraph"):
                material.summary_lines = range(block.start, block.end)
                material.summary = "\n".join(self._outline.lines[block.start : block.end])
        elif section in ("next_steps", RESUMING):
            found = list(self._entries(node, "next_steps", must_be_numbered=section == RESUMING))
            material.entries += (entry for entry in found if entry.section != "next_steps")
            if steps := [entry for entry in found if entry.section == "next_steps"]:
                self._steps.setdefault(section, steps)
        elif section not in ("", "summary", LESSONS):
            material.entries += self._entries(node, section)
        is_list = section not in ("", "summary") and node.level
        for child in node.children:
            if child in current and not (is_list and _is_item(child) and not _section_of(child)):
                self._read(child, current)

    def _entries(self, node: Node, section: str, must_be_numbered: bool = False) -> Iterator[Entry]:
        outline, remark = self._outline, remark_in(node.title)
        is_bare = not node.content and not node.children
        if remark and ":" in node.title and (is_bare or (names_one_thing(node.title) and section != "next_steps")):
            yield from self._of_heading(node, section, remark)
            return
        lists = list(_opening_lists(node.content))
        # A condition in the heading, or in a line that leads to the list, holds for each item.
        before = outline.texts(block for block in node.content if lists and block.end <= lists[0].start)
        leading_in = [text.removesuffix(":") for text in before[-1:] if text.endswith(":")]
        conditions = list(filter(qualifies, [remark.strip("()"), *leading_in]))
        for block in lists:
            if not must_be_numbered or block.markup in (".", ")"):
                yield from entries_of(outline, section, block, conditions)
        items = [child for child in node.children if _is_item(child) and not _section_of(child)]
        takes_a_paragraph = names_one_thing(node.title) or (section == "next_steps" and not must_be_numbered)
        if takes_a_paragraph and not lists and not items and not forbids("".join(outline.texts(node.content[:1]))):
            for block in node.content[:1]:
                yield from entry_of(outline, section, block, conditions) if block.kind == "paragraph" else ()
        for child in node.children:
            if child in items:
                yield from self._of_heading(child, section, child.title, conditions)
            elif only_groups(child.title) and not _section_of(child) and not must_be_numbered:
                for block in _opening_lists(child.content):
                    yield from entries_of(outline, section, block, [*conditions, child.title])

    def _of_heading(self, node: Node, section: str, text: str, conditions: Sequence[str] = ()) -> Iterator[Entry]:
        """Make an entry of a heading. What stands under it stays text, and may give a reason or a fix as well."""
        texts = self._outline.texts(inner for block in node.content for inner in paragraphs_in(block))
        parts = [text for text in texts if is_part(labelled(text)[0])]
        if entry := make_entry(section, unnumbered(text), [*conditions, *parts]):
            yield entry._replace(line=node.start, end=node.end)

    def _labelled_steps(self) -> Iterator[Entry]:
        """Find the steps under a key of the front matter, or else in the one line such as `**Next step:** …`."""
        outline = self._outline
        for key, value in outline.front.items():
            if section_of(key.replace("_", " ")) == "next_steps" and key != "next":
                texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
                steps = filter(None, (make_entry("next_steps", one_line(text)) for text in texts))
                yield from (step._replace(end=len(outline.front_lines) + 2) for step in steps)
                return
        found = [steps for node in self._current for block in node.content for steps in self._after_labels(block)]
        if len(found) == 1:
            yield from (step for step in found[0] if step.section == "next_steps")

    def _after_labels(self, block: Block) -> Iterator[list[Entry]]:
        line = block.start
        for text in re.split(r"\n(?=\W*[^\n:]{1,40}:)", block.text) if block.kind == "paragraph" else ():
            label, value = labelled("".join(self._outline.texts([block._replace(text=text)])))
            line, start = line + text.count("\n") + 1, line
            if section_of(label) == "next_steps" and (step := make_entry("next_steps", value)):
                yield [step._replace(line=start, end=line)]
        if block.kind == "item" and [child.kind for child in block.children] == ["paragraph", "list"]:
            label, value = labelled("".join(self._outline.texts(block.children[:1])))
            if not value and section_of(label) == "next_steps":
                yield list(entries_of(self._outline, "next_steps", block.children[1]))
        for child in block.children if block.kind in ("list", "item") else ():
            yield from self._after_labels(child)
