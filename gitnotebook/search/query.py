"""Answer `search` with results that each have a snippet, a date and a reference for `show`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitnotebook.errors import UsageError
from gitnotebook.history.position import Position
from gitnotebook.hosts.identity import current_identity
from gitnotebook.recall.corpus import Corpus
from gitnotebook.recall.past_sessions import current_session_key
from gitnotebook.recall.ranking import rank
from gitnotebook.recall.reading import DEFAULT_KINDS, KINDS, changed_rules
from gitnotebook.recall.record import Record
from gitnotebook.recall.settings import ModelSettings
from gitnotebook.recall.terms import QueryWord, query_words, spans_of
from gitnotebook.search.filters import Filters
from gitnotebook.store.later_changes import PastCommit
from gitnotebook.store.staleness import Staleness
from gitnotebook.store.store import Store
from gitnotebook.text import clip, utc
from gitnotebook.transcripts.database import existing_index_folder
from gitnotebook.transcripts.sessions import TRANSCRIPT_PREFIX

DEFAULT_LIMIT = 10
# Past sessions get one in this many of the results.
_RESULTS_FOR_EACH_SESSION = 3
_SNIPPET_LENGTH = 180
# A snippet starts up to this many characters before its first matching word.
_LEAD_IN = 40
_MOST_SPANS = 200

# Marked text is a list of pieces, each with whether it matches the query and should be highlighted.
Marked = list[tuple[str, bool]]


def _has_match(marked: Marked) -> bool:
    return any(is_match for _, is_match in marked)


class SearchResult(NamedTuple):
    """A record that was found. `excerpt` is the best part of its body, and is empty if it has no body.

    For a decision or a constraint, `changed_since` has the commits that later changed its files with no handover.
    """

    record: Record
    score: float
    time: int
    title: Marked
    excerpt: Marked
    changed_since: Sequence[PastCommit] = ()

    @property
    def snippet(self) -> str:
        """Return the excerpt as plain text, or the title if there is no excerpt or only the title matches."""
        only_title_matches = _has_match(self.title) and not _has_match(self.excerpt)
        pieces = self.title if only_title_matches or not self.excerpt else self.excerpt
        return "".join(text for text, _ in pieces)

    def as_json(self) -> dict[str, Any]:
        record = self.record
        return {
            "kind": record.kind,
            "id": record.id,
            "ref": record.reference,
            **({"number": int(record.id.partition("-")[0])} if record.kind == "note" else {}),
            "text": record.title,
            "snippet": self.snippet,
            "date": utc(self.time),
            "status": record.status or None,
            "from": record.place or None,
            "score": self.score,
            **({"changed_since": [commit.as_json() for commit in self.changed_since]} if self.changed_since else {}),
        }


def _excerpt(text: str, wanted: Sequence[QueryWord]) -> Marked:
    """Return the stretch of a text that has the most of the query's words, with those words marked."""
    text = " ".join(text.split())
    first = _best_start(text, wanted)
    if len(text) > _SNIPPET_LENGTH and first > _LEAD_IN:
        space = text.find(" ", first - _LEAD_IN, first)
        cut = space + 1 if space >= 0 else first - _LEAD_IN // 4
        text = "…" + text[cut:]
    return _marked(clip(text, _SNIPPET_LENGTH + 20), wanted)


def _best_start(text: str, wanted: Sequence[QueryWord]) -> int:
    """Return the offset of the matching word from which a snippet would have the most distinct matching words."""
    spans = spans_of(wanted, text)[:_MOST_SPANS]

    def words_from(offset: int) -> int:
        limit = offset + _SNIPPET_LENGTH - _LEAD_IN
        return len({text[start:end].lower() for start, end in spans if offset <= start < limit})

    return max((start for start, _ in spans), key=words_from, default=0)


def _marked(text: str, wanted: Sequence[QueryWord]) -> Marked:
    pieces = []
    done = 0
    for start, end in spans_of(wanted, text):
        pieces.append((text[done:start], False))
        pieces.append((text[max(start, done) : end], True))
        done = end
    pieces.append((text[done:], False))
    return [(piece, is_match) for piece, is_match in pieces if piece]


def _best_excerpt(record: Record, wanted: Sequence[QueryWord]) -> Marked:
    """Return an excerpt of the body, or of a note's cues and triggers if only those match."""
    body = _excerpt(record.body, wanted)
    cues = _excerpt("; ".join([*record.cues, record.trigger_words]).strip("; "), wanted)
    return cues if _has_match(cues) and not _has_match(body) else body


def _kinds(typed: Sequence[str]) -> list[str]:
    """Parse the kinds that the user typed. The default leaves out transcripts, which only `search` adds unasked."""
    kinds = []
    for names in typed:
        kinds += [name.strip().lower().removesuffix("s") for name in names.split(",")]
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise UsageError(f"{unknown[0]} is not a kind of record", f"The kinds are: {', '.join(KINDS)}.")
    if not kinds:
        return list(DEFAULT_KINDS)
    return [kind for kind in KINDS if kind in kinds]


def search(
    store: Store,
    position: Position,
    query: str,
    settings: ModelSettings,
    kinds: Sequence[str] = (),
    paths: Sequence[str] = (),
    since: str = "",
    limit: int = DEFAULT_LIMIT,
    session: str = "",
) -> list[SearchResult]:
    """Search the given kinds, or else the notebook and the past sessions. `session` is the host's id for the caller.

    Past sessions are many, and repeat themselves. So they are ranked separately, and get only a third of the results
    unless the notebook has too few.
    """
    _, results = search_page(
        store, position, query, settings, kinds, shown=range(limit), limit=limit, paths=paths, since=since
    )
    if kinds or not existing_index_folder(store.repository):
        return results
    current = current_session_key(store.repository, current_identity(author="", session=session).session)
    most = max(limit // _RESULTS_FOR_EACH_SESSION, limit - len(results), 1)
    _, past = search_page(
        store,
        position,
        query,
        settings,
        kinds=["transcript"],
        shown=range(most),
        limit=most,
        paths=paths,
        since=since,
        without_session=current,
    )
    return sorted([*results, *past], key=lambda result: -result.score)[:limit]


def search_page(
    store: Store,
    position: Position,
    query: str,
    settings: ModelSettings,
    kinds: Sequence[str],
    shown: range,
    limit: int,
    paths: Sequence[str] = (),
    since: str = "",
    without_session: str = "",
) -> tuple[int, list[SearchResult]]:
    """Return the number of matches, up to `limit`, and the results whose positions are in the range `shown`.

    `without_session` is the key of a session whose transcript is left out.
    """
    # An item may be known by several ids, and is indexed under only one.
    typed_id = re.fullmatch(r"(?:q:)?((?=.*\d)[0-9a-z]{8})", query)
    if typed_id and (item := store.state.with_id(typed_id[1])):
        query = item.id
    filters, wanted = Filters(store, position, paths, since), query_words(query)
    corpus, chosen = Corpus(store, settings, position.tip), _kinds(kinds)

    def keep(record: Record) -> bool:
        is_left_out = record.id.startswith(f"{TRANSCRIPT_PREFIX}{without_session}/")
        return record.kind in chosen and not is_left_out and filters.keep(record)

    hits = rank(corpus.tables.searchable(chosen), query, corpus.meaning, keep, limit)
    has_rules = any(record.kind in ("decision", "item") and record.paths for record, _ in hits)
    changed = changed_rules(corpus.elsewhere, Staleness(store, position.files_at)) if has_rules else {}
    results = [
        SearchResult(
            record=record,
            score=score,
            time=filters.time_of(record),
            title=_excerpt(record.title, wanted),
            excerpt=_best_excerpt(record, wanted),
            changed_since=changed.get(record.id, ()),
        )
        for record, score in hits[shown.start : shown.stop]
    ]
    return len(hits), results
