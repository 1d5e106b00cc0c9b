"""Find the next steps of a file that has no heading for them.

They are its author's words, and stay where they are too.
"""

import re
from collections.abc import Iterator, Sequence

from gitnotebook.format.markdown import Block
from gitnotebook.importing.earlier_sessions import earlier_sessions
from gitnotebook.importing.items import make_entry
from gitnotebook.importing.outline import Node, Outline
from gitnotebook.importing.section_words import SectionGuess, guess_section, marked_status
from gitnotebook.importing.wording import first_sentence, words_of
from gitnotebook.model.handover import Entry
from gitnotebook.text import one_line

_SAYS_WHAT_IS_NEXT = re.compile(
    r"(?i)(?:^|(?<=[.;] ))[^\w`]*?(?P<sentence>[*_]*(?:(?:the|our|my|your|il|la) (?:\w+ ){0,2})?"
    r"(?:next (?:\w+ )?(?:step|move|task|action|job|milestone|work)s?|prossim[aeio] (?:pass[io]|moss[ae])|next(?=\W*:))"
    r"[*_]*(?::| is| are| will be| should be| è| sono)[*_]* (?=(?P<step>.+)))"
)
_TO_DO = re.compile(
    r"\b(?:todos?|to do|remaining (?:work|tasks|steps)|remain(?:s|ing)$|(?:whats|what is|work) left"
    r"|outstanding (?:work|tasks)|needs? to be done|follow ups|da fare|cosa (?:manca|resta))\b"
)
# The rest of a list is in the briefing too, as pending items.
_MOST_FROM_A_LIST = 3


def steps_in_front_matter(outline: Outline) -> list[Entry]:
    """Return the steps under a key such as `next_steps`."""
    listed = next(
        (value for key, value in outline.front.items() if guess_section(key) == SectionGuess("next_steps", True)), None
    )
    texts = [text for text in (listed if isinstance(listed, list) else [listed]) if isinstance(text, str)]
    return [step for text in texts if (step := make_entry("next_steps", one_line(text)))]


def step_in_prose(outline: Outline) -> list[Entry]:
    """Return the first sentence such as `The next step is to…`."""
    blocks = (block for node in _current(outline.root) for block in _paragraphs(node.content))
    for found in filter(None, map(_SAYS_WHAT_IS_NEXT.search, outline.texts(blocks))):
        step = make_entry("next_steps", first_sentence(found["step"]))
        if step and step.section == "next_steps":
            is_label = ":" in found["sentence"] and found["sentence"].count("**") % 2 == 0
            return [step if is_label else step._replace(text=first_sentence(found["sentence"] + found["step"]))]
    return []


def steps_still_to_do(outline: Outline, entries: Sequence[Entry]) -> list[Entry]:
    """Return the first open items under a heading such as `Remaining work`."""
    lists = (node for node in _current(outline.root) if node.level and _TO_DO.search(words_of(node.title)))
    listed = words_of(" ".join(line for node in lists for line in outline.lines[node.body : node.end]))
    steps = [entry for entry in entries if entry.section == "pending" and words_of(entry.text) in listed]
    return [entry._replace(section="next_steps") for entry in steps[:_MOST_FROM_A_LIST]]


def _current(node: Node) -> Iterator[Node]:
    yield node
    earlier = earlier_sessions(node.children)
    for child in node.children:
        if child not in earlier and marked_status(child.title) != "completed":
            yield from _current(child)


def _paragraphs(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind == "paragraph":
            yield block
        else:
            yield from _paragraphs(block.children)
