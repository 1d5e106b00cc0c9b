"""Find the lessons that bear on a task. A wrong one does more harm than none, so a weak match is no match."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from gitnotebook.search.documents import Document, note_document
from gitnotebook.search.ranking import Hit, rank
from gitnotebook.search.settings import Settings, meaning_for
from gitnotebook.search.terms import Wanted, terms_of, wanted_in
from gitnotebook.search.word_table import WordTable
from gitnotebook.store.store import Store

if TYPE_CHECKING:
    from gitnotebook.search.meaning import Meaning

_SURE_BY_MEANING = 0.365
# Keywords must match this share of the task, which depends on how good the matching words are.
_WITH_ITS_SUBJECT, _WITH_STRONG_WORDS, _WITH_SOME_WORDS, _WITH_ONE_WORD = 0.27, 0.33, 0.4, 0.5
_NEAR_THE_BEST = 0.6
_MOST = 5


def _keywords_needed(document: Document, wanted: Sequence[Wanted]) -> float:
    """Return the share of the task that a document must match.

    A word of the rule says what a lesson is about, while one word of its episode may be there by chance.
    """
    rule, episode = (set(terms.split()) for terms in terms_of(document.title, document.body))
    in_rule = [word for word in wanted if not word.is_everyday and rule.intersection(word.forms)]
    anywhere = [word for word in wanted if (rule | episode).intersection(word.forms)]
    telling = [word for word in anywhere if not word.is_everyday]
    has_one_subject = len(wanted) <= 4 and sum(word.is_distinctive for word in wanted) == 1
    if has_one_subject and any(word.is_distinctive for word in in_rule):
        return _WITH_ITS_SUBJECT
    if len(in_rule) > 1 or len(telling) > 3:
        return _WITH_STRONG_WORDS
    if telling and len(anywhere) > 1:
        return _WITH_SOME_WORDS
    is_named = len(wanted) == len(anywhere) or any(word.is_distinctive for word in telling)
    return _WITH_ONE_WORD if in_rule or (anywhere and is_named) else math.inf


def bearing_on(task: str, documents: Iterable[Document], meaning: "Meaning | None" = None) -> list[Hit]:
    wanted = wanted_in(task)

    def is_sure(hit: Hit) -> bool:
        if meaning and hit.score >= _SURE_BY_MEANING:
            return True
        needed = _keywords_needed(hit.document, wanted)
        if meaning:
            # With the model, keywords alone must match the whole task, as when it is an identifier.
            needed = max(needed, 1.0)
        return hit.keywords >= needed

    sure = list(islice(filter(is_sure, rank([WordTable.holding(documents)], task, meaning)), _MOST))
    return [hit for hit in sure if hit.score >= _NEAR_THE_BEST * sure[0].score]


def task_scores(store: Store, task: str, settings: Settings) -> dict[str, float]:
    """Map the path of each active note that bears on the task to its score."""
    documents = [note_document(store.notes, note) for note in store.notes.active]
    hits = bearing_on(task, documents, meaning_for(store, settings)) if documents and task.strip() else []
    return {hit.document.file: hit.score for hit in hits}
