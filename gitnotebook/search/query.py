"""Answer `search` with results that each have a snippet, a date and a reference for `show`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitnotebook.errors import UsageError
from gitnotebook.history.position import Position
from gitnotebook.search.documents import KINDS, Document
from gitnotebook.search.filters import Filters
from gitnotebook.search.ranking import rank
from gitnotebook.search.saved_tables import SavedTables
from gitnotebook.search.settings import Settings, meaning_for
from gitnotebook.search.terms import Wanted, places_of, wanted_in
from gitnotebook.store.store import Store
from gitnotebook.text import clip, utc

DEFAULT_LIMIT = 10
_SNIPPET = 180
_LEAD_IN = 40

# Marked text is in pieces, each with whether it is a word that was asked for.
Marked = list[tuple[str, bool]]


def _has_match(marked: Marked) -> bool:
    return any(is_match for _, is_match in marked)


class Result(NamedTuple):
    """A result is a document that was found. `excerpt` is the best part of its body, and is empty if it has none."""

    document: Document
    score: float
    time: int
    title: Marked
    excerpt: Marked

    @property
    def snippet(self) -> str:
        only_title_matches = _has_match(self.title) and not _has_match(self.excerpt)
        pieces = self.title if only_title_matches or not self.excerpt else self.excerpt
        return "".join(text for text, _ in pieces)

    def as_json(self) -> dict[str, Any]:
        document = self.document
        return {
            "kind": document.kind,
            "id": document.id,
            "ref": document.reference,
            **({"number": int(document.id.partition("-")[0])} if document.kind == "note" else {}),
            "text": document.title,
            "snippet": self.snippet,
            "date": utc(self.time),
            "status": document.status or None,
            "from": document.place or None,
            "score": self.score,
        }


def _excerpt(text: str, wanted: Sequence[Wanted]) -> Marked:
    """Cut out the stretch of text that has the most of the words asked for, and mark them."""
    text = " ".join(text.split())
    places = places_of(wanted, text)[:200]

    def words_from(start: int) -> int:
        return len({text[left:right].lower() for left, right in places if start <= left < start + _SNIPPET - _LEAD_IN})

    first = max((start for start, _ in places), key=words_from, default=0)
    if len(text) > _SNIPPET and first > _LEAD_IN:
        space = text.find(" ", first - _LEAD_IN, first)
        cut = space + 1 if space >= 0 else first - _LEAD_IN // 4
        text = "…" + text[cut:]
    text = clip(text, _SNIPPET + 20)
    pieces, done = [], 0
    for start, end in places_of(wanted, text):
        pieces += [(text[done:start], False), (text[max(start, done) : end], True)]
        done = end
    return [piece for piece in (*pieces, (text[done:], False)) if piece[0]]


def _kinds(typed: Sequence[str]) -> list[str]:
    """List the kinds of record to search. Transcripts are private, so they are searched only when named."""
    kinds = [kind.strip().lower().removesuffix("s") for names in typed for kind in names.split(",")]
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise UsageError(f"{unknown[0]} is not a kind of record", f"The kinds are: {', '.join(KINDS)}.")
    if not kinds:
        return [kind for kind in KINDS if kind != "transcript"]
    return [kind for kind in KINDS if kind in kinds]


def search(
    store: Store,
    position: Position,
    query: str,
    settings: Settings,
    kinds: Sequence[str] = (),
    paths: Sequence[str] = (),
    since: str = "",
    limit: int = DEFAULT_LIMIT,
) -> list[Result]:
    return search_page(store, position, query, settings, kinds, range(limit), limit, paths, since)[1]


def search_page(
    store: Store,
    position: Position,
    query: str,
    settings: Settings,
    kinds: Sequence[str],
    shown: range,
    limit: int,
    paths: Sequence[str] = (),
    since: str = "",
) -> tuple[int, list[Result]]:
    """Count what matches, up to the limit, and return the results at some places in that list."""
    if (alias := re.fullmatch(r"(?:q:)?((?=.*\d)[0-9a-z]{8})", query)) and (item := store.state.with_id(alias[1])):
        query = item.id
    filters, wanted = Filters(store, position, paths, since), wanted_in(query)
    saved, chosen = SavedTables(store, position), _kinds(kinds)
    tables = [*map(saved.table, chosen), *saved.elsewhere()]

    def keep(document: Document) -> bool:
        return document.kind in chosen and filters.keep(document)

    hits = rank(tables, query, meaning_for(store, settings), keep, limit)
    return len(hits), [
        Result(
            document,
            score,
            filters.time_of(document),
            _excerpt(document.title, wanted),
            _excerpt(document.body, wanted),
        )
        for document, score, _ in hits[shown.start : shown.stop]
    ]
