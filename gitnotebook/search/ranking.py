"""Rank documents, by their words and their meaning. The method and figures are in docs/search.md."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from gitnotebook.search.documents import Document
from gitnotebook.search.terms import Wanted, searchable, wanted_in
from gitnotebook.search.word_table import WordTable

if TYPE_CHECKING:
    from gitnotebook.search.meaning import Meaning

_SYNONYM = 0.8
_EVERYDAY = 0.4
_PHRASE = 0.4
KEYWORDS_BESIDE_MEANING = 0.15
_UNRELATED = 0.15
_OUT_OF_DATE = 0.85
# In a notebook of five notes no word is rare or common, so rarity is judged as if there were this many more.
_UNSEEN_DOCUMENTS = 50
_AN_ID = re.compile(r"\[?(?:q:)?((?=.*\d)[\w-]{6,200})\]?")
_NAMED = 10.0
_POOL = 200
_NEWEST_EMBEDDED = 2000

Place = tuple[WordTable, int]


class Hit(NamedTuple):
    document: Document
    score: float
    # No other document shares more with one of the query's sentences.
    leads_a_sentence: bool = False


class Found(NamedTuple):
    """This says how rare a word is, and how strongly each document has it or a synonym, rarity included."""

    rarity: float
    strengths: dict[Place, float]


def rarity_among(tables: Sequence[WordTable], having: int) -> float:
    total = sum(map(len, tables)) + _UNSEEN_DOCUMENTS
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def look_for(tables: Sequence[WordTable], word: Wanted) -> Found:
    def holding(terms: Sequence[str]) -> tuple[dict[Place, float], float]:
        found: dict[Place, float] = {}
        for table in tables:
            for term in reversed(terms):
                found |= {(table, row): presence for row, presence in table.presence(term).items()}
        return found, rarity_among(tables, len(found))

    exact, rarity = holding(word.forms)
    best = {place: presence * rarity for place, presence in exact.items()}
    for found, own_rarity in (holding([synonym]) for synonym in word.synonyms):
        for place, presence in found.items():
            best[place] = max(best.get(place, 0), _SYNONYM * presence * min(rarity, own_rarity))
    return Found(rarity, best)


def _keyword_scores(tables: Sequence[WordTable], wanted: Sequence[Wanted]) -> dict[Place, float]:
    """Score each document by the share of the query that it matches, with rare words counting most."""
    scores: dict[Place, float] = {}
    possible = 0.0
    for word in wanted:
        weight = _EVERYDAY if word.is_everyday else 1
        rarity, strengths = look_for(tables, word)
        for place, strength in strengths.items():
            scores[place] = scores.get(place, 0) + weight * strength
        possible += weight * rarity
    return {place: score / possible for place, score in scores.items()}


def _best_first(tables: Sequence[WordTable], scores: dict[Place, float]) -> list[Place]:
    keys = {
        (table, row): (-round(scores[table, row], 9), -time, name)
        for table in tables
        for row, time, name in table.ages(row for owner, row in scores if owner is table)
    }
    return sorted(keys, key=keys.__getitem__)


def best_documents(
    tables: Sequence[WordTable], scores: dict[Place, float], keep: Callable[[Document], bool], most: int
) -> dict[Place, Document]:
    """Read the documents with the best keyword scores, until enough of them have been kept."""
    read = (((table, row), table.document(row)) for table, row in _best_first(tables, scores))
    kept = ((place, document) for place, document in read if keep(document))
    return dict(islice(kept, min(most, len(scores))))


def newest_documents(tables: Sequence[WordTable], keep: Callable[[Document], bool] = bool) -> dict[Place, Document]:
    """Read the documents that the model compares with a query whether or not they share a word with it."""
    newest = (((table, row), table.document(row)) for table in tables for row in table.newest(_NEWEST_EMBEDDED))
    return {place: document for place, document in newest if keep(document)}


def rank(
    tables: Sequence[WordTable],
    query: str,
    meaning: "Meaning | None" = None,
    keep: Callable[[Document], bool] = bool,
    limit: int = _POOL,
) -> list[Hit]:
    """List the hits, best first. Scores are on a fixed scale, so that a caller can tell when even the best is poor."""
    phrase = searchable(query.strip().strip("\"'`") or query)
    if not phrase:
        return []
    scores = _keyword_scores(tables, wanted_in(query))
    scores = scores or {(table, row): 0.0 for table in tables for row in table.containing(query.strip())}
    if name := _AN_ID.fullmatch(query.strip()):
        scores |= {(table, row): _NAMED for table in tables for row in table.named(name[1])}
    pool = best_documents(tables, scores, keep, max(limit, _POOL))
    if meaning:
        pool |= newest_documents(tables, keep)
    likeness = meaning.likeness(query, list(pool.values())) if meaning and pool else [0.0] * len(pool)

    hits = []
    for (place, document), near in zip(pool.items(), likeness, strict=True):
        keywords = scores.get(place, 0.0)
        lexical = keywords if keywords == _NAMED else min(keywords, 1.5)
        if place in scores and phrase in searchable(document.text):
            lexical += _PHRASE
        score = near + KEYWORDS_BESIDE_MEANING * lexical if meaning else lexical
        if place in scores or score >= _UNRELATED:
            weight = _OUT_OF_DATE if document.is_out_of_date else 1
            hits.append(Hit(document, round(score * weight, 4)))
    return sorted(hits, key=lambda hit: (-hit.score, -hit.document.time, hit.document.id))[:limit]
