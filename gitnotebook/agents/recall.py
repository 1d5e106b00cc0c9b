"""Give the records that a user's prompt or a command's failure bears on, found by their words or their meaning."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitnotebook.agents.preparing import MOST_READ_IN_A_HOOK, prepare_in_background
from gitnotebook.briefing.records import record_line
from gitnotebook.errors import UsageError
from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.places.wording import origin
from gitnotebook.search.advice import Advice
from gitnotebook.search.documents import Document
from gitnotebook.search.ranking import Hit
from gitnotebook.search.settings import WITHOUT_WAITING, meaning_for
from gitnotebook.search.tasks import bearing_on, explaining, is_small_talk
from gitnotebook.store.staleness import Staleness
from gitnotebook.store.store import Store
from gitnotebook.text import size, utc

_MOST_RECORDS = 3
_MOST_BYTES = 1500
_OPENINGS = {
    "note": "Field note #{reference}",
    "constraints": "Constraint [q:{reference}]",
    "decisions": "Decision [q:{reference}]",
    "problem": "Problem met on {date}",
}


class Recalled(NamedTuple):
    """This is a record that was found. `is_stale` says that its paths match no file."""

    document: Document
    is_stale: bool


def _best(store: Store, hits: Sequence[Hit]) -> list[Recalled]:
    documents: dict[str, Document] = {}
    for hit in hits:
        documents.setdefault(hit.document.id, hit.document)
    staleness = Staleness(store)
    best = list(documents.values())[:_MOST_RECORDS]
    return [Recalled(document, not document.place and staleness.of_written(document.paths)) for document in best]


def for_prompt(root: str, prompt: str) -> list[Recalled]:
    if is_small_talk(prompt):
        return []
    store, _ = open_at(Repository(root))
    advice = Advice(store, MOST_READ_IN_A_HOOK)
    tables = [advice.notes(), advice.items(), advice.problems(), *advice.elsewhere(Elsewhere(store))]
    meaning = meaning_for(store, WITHOUT_WAITING)

    def is_advice(document: Document) -> bool:
        return document.kind in _OPENINGS

    try:
        hits = bearing_on(prompt, tables, meaning, is_advice)
    except UsageError:  # The model's files are damaged, which `search` will say.
        hits = bearing_on(prompt, tables, None, is_advice)
    if not all(table.stamp for table in tables) or (meaning and meaning.has_passed_over_any):
        prepare_in_background(store)
    return _best(store, hits)


def for_failure(root: str, error_lines: str) -> list[Recalled]:
    store, _ = open_at(Repository(root))
    advice = Advice(store, MOST_READ_IN_A_HOOK)
    hits = explaining(error_lines, [advice.notes(), advice.problems(), *advice.elsewhere(Elsewhere(store))])
    return _best(store, [hit for hit in hits if hit.document.kind in ("note", "problem")])


def _line(recalled: Recalled, room: int) -> str:
    document = recalled.document
    opening = _OPENINGS[document.kind].format(reference=document.reference, date=utc(document.time, "%Y-%m-%d"))
    if document.place:
        opening = opening if document.is_on_branch else opening.replace("#", "")
        opening += f" ({origin(document.place, document.is_on_branch)})"
    if recalled.is_stale:
        opening += " (its files are gone)"
    body = document.body if document.kind == "note" else re.sub(r"(?<![.!?])\n", ".\n", document.body)
    return record_line(f"{opening}: {document.title}", body, document.reference, room)


def lines_for(opening: str, found: Sequence[Recalled]) -> list[str]:
    """Write the records out so that they fit beside their opening. What a short one does not need goes to the rest."""
    room, lines = _MOST_BYTES - size(opening), {}
    shortest_first = sorted(found, key=lambda each: size(each.document.text))
    for done, each in enumerate(shortest_first):
        lines[each] = _line(each, room // (len(found) - done) - 1)
        room -= size(lines[each]) + 1
    return [lines[each] for each in found]
