"""Material is what a reader makes of a source, before it is compared with the notebook."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gitnotebook.model.handover import Entry
from gitnotebook.model.ids import derived_id

NOT_RECORDED = "not recorded"
# A record is known again by these front-matter keys, and by `imported`.
DIGEST_KEY = "source_digest"
KIND_KEY = "source_kind"
# This stands for the kind of a source of prose that was imported from a corrected plan.
PLANNED = "planned"


class Passage(NamedTuple):
    """A passage is Markdown that fits no section, with the heading that it had."""

    heading: str
    text: str
    lines: range = range(0)


@dataclass
class Lesson:
    """A lesson becomes a note, and its `body` is Markdown.

    One with a `suffix` was a note before, and is written back just as it was.
    """

    rule: str
    body: str = ""
    number: int | None = None
    suffix: str = ""
    front: dict[str, object] = field(default_factory=dict)
    # It stands in its source from `line` up to `end`, counted from 0, as an entry does.
    line: int = 0
    end: int = 0


@dataclass
class Material:
    """`headings` are the source's own words for what became the entries. Only entries with a lasting key have ids."""

    title: str = ""
    summary: str = ""
    entries: list[Entry] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)
    manual: str = ""
    summary_lines: range = range(0)
    # These lines tell of the sessions before the latest.
    earlier_lines: list[range] = field(default_factory=list)


def item_id(source: str, key: str) -> str:
    """Derive an id that is the same at every import, so that a changed source updates its items and a closed item stays
    closed.
    """
    return derived_id("import", source, key)
