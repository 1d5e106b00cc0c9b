"""Read a list of lessons or gotchas: one for each heading, each bullet or each row, as the file has them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from gitnotebook.format.markdown import Block
from gitnotebook.importing.items import labelled_lines, main_column, other_cells
from gitnotebook.importing.lesson_rules import (
    is_declared,
    is_topic,
    marked_number,
    rule_of_bullet,
    rule_of_heading,
    without_number,
)
from gitnotebook.importing.material import Lesson, Material
from gitnotebook.importing.outline import LABEL, Node, Outline, table_rows
from gitnotebook.importing.section_words import is_part, says_none
from gitnotebook.importing.sources import Source
from gitnotebook.importing.wording import (
    bold_lead,
    bold_line,
    date_in,
    first_sentence,
    is_numbered,
    labelled,
    without_date,
    word_count,
    words_of,
)
from gitnotebook.model.note import KINDS
from gitnotebook.model.vocabulary import is_placeholder, says_nothing

LESSON_WORDS = re.compile(
    r"\b(?:lessons?|learnings|gotchas?|pitfalls|field ?notes?|mistakes|lezioni|trappole"
    r"|note di campo)\b"
)
_COLLECTION = re.compile(
    r"\b(?:lessons|learnings|gotchas|pitfalls|notes|rules|tips|takeaways|memory|lezioni|regole)\b"
    r"|^(?:mistakes|decisions|things|traps|quirks)\b|\b(?:i|ive|we|weve) learn(?:ed|t)$"
)
_NO_LESSON = re.compile(
    r"(?:table of )?contents|toc|index|indice|references|see also|related(?: \w+)?|(?:\w+ )?(?:template|format)"
    r"|entry schema|how to (?:use|add|update)\b.*|about(?: this \w+)?|purpose"
)
_LINK = re.compile(r"\[[^\]]*\]\([^)]*(?:\.md|#[^)]*)\)")


def read_lessons(source: Source) -> Material:
    outline = Outline(source, _label_in)
    lessons = list(_Reader(outline).lessons(outline.root, ()))
    for lesson in lessons:
        if lesson.rule.startswith("~~"):
            lesson.front |= {"retired": "true", "why": f"It is struck through in {source.file_name}."}
    if [lesson.number for lesson in lessons].count(1) > 1:  # Each group counts from 1, so nobody cites the numbers.
        lessons = [replace(lesson, number=None) for lesson in lessons]
    if passages := outline.passages():
        return Material(outline.title, passages=passages, lessons=lessons)
    # With nothing else to keep, the file's title needs no handover of its own.
    if outline.title:
        for lesson in lessons:
            lesson.front["source_title"] = outline.title
    return Material("" if lessons else outline.title, lessons=lessons)


def _label_in(line: str) -> str:
    """Return the heading that a line stands in for.

    `FIELD_NOTE #7: …` opens a lesson even as a plain line, and so does a numbered line in bold.
    """
    bold = bold_line(line)
    if bold and (is_numbered(bold) or marked_number(bold) is not None):
        return bold
    return line if is_declared(line) else ""


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        labels = (set(map(words_of, self._labels(node))) for node in outline.root.walk())
        self._label_uses = Counter(label for own in labels for label in own if label)

    def _labels(self, node: Node) -> list[str]:
        return [labelled(text)[0] for block in node.content for text, _ in labelled_lines(self._outline, block)]

    def _is_field(self, label: str) -> bool:
        """Tell whether a label names a part of a lesson's account, by its words or because the file has it under
        several headings.
        """
        return is_part(label) or self._label_uses[words_of(label)] > 1

    def lessons(self, node: Node, groups: tuple[str, ...]) -> Iterator[Lesson]:
        if node.level and _NO_LESSON.fullmatch(words_of(node.title)):
            return
        inside = (*groups, node.title) if node.level else ()
        if self._is_still_empty(node):
            return
        if runs := self._runs(node):
            self._outline.take_heading(node)
            yield from (lesson for run in runs for lesson in self._of_run(run, inside))
            return
        if self._is_one_lesson(node):
            listed = [lesson for child in node.children for lesson in self._listed_in_part(child, inside)]
            yield from self._of_heading(node, node.end, groups)
            yield from listed
            return
        own = list(self._of_blocks(node, inside))
        if not own and node.level and node.content and node.children and not is_topic(node.title):
            own = list(self._of_heading(node, node.children[0].start, groups))
        below = [lesson for child in node.children for lesson in self.lessons(child, inside)]
        if own or below:
            self._outline.take_heading(node)
        yield from (*own, *below)

    def _is_still_empty(self, node: Node) -> bool:
        """Tell whether a heading has only filler below it, such as `(none yet)` or a comment that says what belongs
        there.
        """
        if node.children or not node.blocks or marked_number(node.title) is not None or is_numbered(node.title):
            return False
        texts = self._outline.texts(node.content)
        return len(texts) < 2 and all(says_none(text) and word_count(text) < 10 for text in texts)

    def _runs(self, node: Node) -> list[list[Block]]:
        """Find lessons of several blocks each, with no headings: dividers part them, or each opens in bold."""
        is_group = is_topic(node.title) or _COLLECTION.search(words_of(node.title))
        is_one = not is_group or is_numbered(node.title) or marked_number(node.title) is not None
        if node.children or (node.level and is_one):
            return []
        divided = [list(run) for is_rule, run in groupby(node.blocks, lambda one: one.kind == "rule") if not is_rule]
        is_enough = len(divided) > (2 if _bullets(node.content) else 1)
        if not node.level and is_enough and all(run[0].kind == "paragraph" for run in divided):
            return divided
        blocks = node.content
        starts = [at for at, block in enumerate(blocks) if self._opens_in_bold(block)]
        if len(starts) < 2 or (node.level and starts[0]) or any(map(_heads_a_list, blocks, blocks[1:])):
            return []
        if _bullets(blocks[: starts[0]]):
            return []
        return [blocks[at:end] for at, end in pairwise([*starts, len(blocks)])]

    def _opens_in_bold(self, block: Block) -> bool:
        lead = bold_lead(block.text)[0] if block.kind == "paragraph" else ""
        return word_count(lead) > 2 and not self._is_field(lead) and not is_part(labelled(lead)[0])

    def _of_run(self, run: Sequence[Block], groups: tuple[str, ...]) -> Iterator[Lesson]:
        first = bold_line(run[0].text.partition("\n")[0]) or "".join(self._outline.texts(run[:1]))
        for lesson in self._of_text(run[0], first, self._outline.left(run[0].start, run[-1].end), groups):
            self._outline.take(*run)
            yield lesson

    def _is_one_lesson(self, node: Node) -> bool:
        is_collection = bool(_COLLECTION.search(words_of(node.title))) and word_count(node.title) < 7
        if not node.title or self._holds_numbered(node):
            return False
        if marked_number(node.title) is not None:
            return True
        if node.children:
            has_parts = 2 * sum(is_part(child.title) for child in node.children) >= len(node.children)
            opens_with_part = is_part(node.children[0].title)
            return (has_parts or opens_with_part) if node.level else (has_parts and not is_collection)
        if not node.level:
            is_about_lessons = is_collection or LESSON_WORDS.search(words_of(node.title))
            return not is_about_lessons and bool(node.content) and not self._is_listing(node)
        return not self._is_listing(node, is_collection) and (bool(node.content) or not is_topic(node.title))

    def _holds_numbered(self, node: Node) -> bool:
        below = (inner.title for child in node.children for inner in child.walk())
        in_bullets = any(is_declared(self._first_text(bullet)) for bullet in _bullets(node.content))
        return in_bullets or any(marked_number(title) is not None for title in below)

    def _first_text(self, bullet: Block) -> str:
        return "".join(self._outline.texts(bullet.children[:1])[:1])

    def _is_listing(self, node: Node, is_collection: bool = False) -> bool:
        """Tell whether the bullets or rows under a heading are lessons, rather than the account of one."""
        kinds = [block.kind for block in node.content]
        texts = list(map(self._first_text, _bullets(node.content)))
        if not {"list", "table"} & set(kinds):
            return False
        if not node.level:
            return bool({"list", "table"} & set(kinds[:2]))
        if any(map(self._is_field, self._labels(node)[:2])) or re.match(r"\d+\.\d", node.title):
            return False
        titles = [word_count(bold_lead(text)[0]) for text in texts]
        is_top_topic = is_topic(node.title) and node in self._outline.root.children
        if kinds[0] not in ("list", "table"):
            return is_collection or (is_top_topic and len(texts) > 3)
        are_titled = len(titles) > 1 and min(titles) > (0 if is_topic(node.title) else 3)
        return is_collection or is_top_topic or are_titled

    def _listed_in_part(self, part: Node, groups: tuple[str, ...]) -> Iterator[Lesson]:
        """Yield the lessons that one part of an incident lists, each with a title and an account of its own."""
        bullets = _bullets(part.content)
        if LESSON_WORDS.fullmatch(words_of(labelled(part.title)[0])):
            yield from self._of_heading(part, part.end, groups)
        elif len(bullets) > 2 and all(bold_line(self._first_text(one)) and one.children[1:] for one in bullets):
            for bullet in bullets:
                yield from self._of_bullet(bullet, groups)

    def _of_heading(self, node: Node, end: int, groups: tuple[str, ...]) -> Iterator[Lesson]:
        number, title = without_number(node.title)
        texts = [text for inner in node.walk() if inner.start < end for text in self._labelled_texts(inner, node)]
        rule = rule_of_heading(without_date(title), [] if title and is_declared(node.title) else texts) or title
        # A plain line that opens a lesson may be only the first line of a paragraph.
        next_line = "".join(self._outline.lines[node.body : node.body + 1])
        runs_on = node.level >= LABEL and bool(texts) and next_line[:1].islower()
        if runs_on:
            rule = first_sentence(f"{title} {texts[0]}")
        if not is_placeholder(rule):
            body = self._outline.take_text(node.start if runs_on else node.body, end)
            self._outline.take_heading(node)
            # Others may cite a lesson as 4.2, which cannot be a note's number.
            is_cited = re.match(r"\d+\.\w|[A-Z]+-\d", node.title) or without_date(title) != title
            kinds = [words_of(value) for label, value in map(labelled, texts) if words_of(label) in ("kind", "type")]
            front: dict[str, object] = {"kind": kinds[0]} if kinds and kinds[0] in KINDS else {}
            yield Lesson(rule, _filed(body, (*groups, node.title) if is_cited else groups), number, front=front)

    def _labelled_texts(self, node: Node, top: Node) -> list[str]:
        paragraphs = [block for block in node.content if block.kind != "fence"]
        lines = [block._replace(text=text) for block in paragraphs for text in re.split(r"\n(?=\*\*)", block.text)]
        texts = self._outline.texts(lines)
        return texts if node is top or node.level >= LABEL else [f"{node.title}: {text}" for text in texts[:1]]

    def _of_blocks(self, node: Node, groups: tuple[str, ...]) -> Iterator[Lesson]:
        bullets = _bullets(node.content)
        is_marked = any(is_declared(self._first_text(bullet)) for bullet in bullets)
        is_marked |= any(block.kind == "table" and _ruling_columns(table_rows(block)[0]) for block in node.content)
        # Above headings, a list in a file's introduction is about the file.
        if not node.level and node.children and not is_marked and node.content[:1] and node.content[0].kind != "list":
            return
        has_bullets = False
        if 2 * sum(is_part(labelled(self._first_text(bullet))[0]) for bullet in bullets) > max(len(bullets), 3):
            yield from self._of_fields(bullets, groups)
            return
        for block, following in zip(node.content, [*node.content[1:], None], strict=False):
            if block.kind == "table":
                has_bullets = True
                yield from self._of_rows(block, groups)
            for bullet in _bullets([block]):
                has_bullets = True
                code = following if following and following.kind == "fence" and bullet is block.children[-1] else None
                yield from self._of_bullet(bullet, groups, code)
        is_bare = not has_bullets and not node.level and not node.children
        for block in node.content:
            if block.kind == "paragraph" and (is_bare or word_count(bold_lead(block.text)[0]) > 3):
                text = self._outline.left(block.start, block.end)
                yield from self._of_text(block, "".join(self._outline.texts([block])), text, groups)

    def _of_fields(self, bullets: Sequence[Block], groups: tuple[str, ...]) -> Iterator[Lesson]:
        """Read filled-in forms that follow one another with no headings.

        Each starts where the first label comes again.
        """
        labels = [words_of(labelled(self._first_text(bullet))[0]) for bullet in bullets]
        starts = [at for at, label in enumerate(labels) if label == labels[0]]
        for start, end in zip(starts, [*starts[1:], len(bullets)], strict=True):
            texts = self._outline.texts(bullets[start:end])
            rule = rule_of_heading("", [text for text in texts if not date_in(text[:30])])
            if words_of(labelled(rule)[1]):
                yield Lesson(rule, _filed(self._outline.take_text(bullets[start].start, bullets[end - 1].end), groups))

    def _of_bullet(self, bullet: Block, groups: tuple[str, ...], code: Block | None = None) -> Iterator[Lesson]:
        first, markdown = self._first_text(bullet), self._outline.bullet_markdown(bullet)
        if (_LINK.match(first) and ".md" in first.partition(")")[0]) or _LINK.fullmatch(first):
            return
        example = f"\n\n{self._outline.left(code.start, code.end)}" if code else ""
        counted = re.match(r"\s*(\d{1,3})[.)]", self._outline.lines[bullet.start])
        for lesson in self._of_text(bullet, first, markdown + example, groups):
            if code:
                self._outline.take(code)
            if lesson.number is None and counted:
                lesson.number = int(counted[1])
            yield lesson

    def _of_text(self, block: Block, first: str, markdown: str, groups: tuple[str, ...]) -> Iterator[Lesson]:
        number, first = without_number(first)
        rule = rule_of_bullet(without_date(first))
        if words_of(rule) and not says_nothing(rule) and not (date_in(rule) and word_count(rule) < 6):
            self._outline.take(block)
            says_more = words_of(without_number(markdown)[1]) != words_of(rule)
            yield Lesson(rule, _filed(markdown if says_more else "", groups), number)

    def _of_rows(self, table: Block, groups: tuple[str, ...]) -> Iterator[Lesson]:
        header, *rows = table_rows(table)
        main = next(iter(_ruling_columns(header)), main_column(header, rows))
        if rows and not any(is_placeholder(row[main]) for row in rows):
            self._outline.take(table)
            for row in rows:
                number = re.fullmatch(r"[*`]*(?:#|[A-Z]{1,2}-?)?(\d{1,4})[*`.]*", row[0])
                rule = rule_of_bullet(row[main])
                cells = other_cells(header, row, main if rule == row[main] else len(row))
                body = "\n".join(f"- {cell}" for cell in cells)
                front: dict[str, object] = {"source_column": header[main]} if header[main] else {}
                yield Lesson(rule, _filed(body, groups), int(number[1]) if number else None, front=front)


def _ruling_columns(header: Sequence[str]) -> list[int]:
    ruling = r"(?:\w+ )?(?:lesson|rule|gotcha|takeaway|lezione|regola)|prevention"
    return [at for at, name in enumerate(header) if re.match(ruling, words_of(name))]


def _heads_a_list(block: Block, following: Block) -> bool:
    return following.kind == "list" and bool(bold_line(block.text))


def _bullets(blocks: Sequence[Block]) -> list[Block]:
    return [bullet for block in blocks if block.kind == "list" for bullet in block.children]


def _filed(body: str, groups: Sequence[str]) -> str:
    return f"Filed under: {' › '.join(groups)}\n\n{body}".strip() if groups else body
