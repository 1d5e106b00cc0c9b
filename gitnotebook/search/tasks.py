"""Which lessons bear on a task. A wrong one does more harm than none, so a weak match is no match."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from gitnotebook.notebook.store import Store
from gitnotebook.search.documents import Document, note_document
from gitnotebook.search.ranking import Hit, rank
from gitnotebook.search.settings import Settings, meaning_for
from gitnotebook.search.shelf import Shelf

if TYPE_CHECKING:
    from gitnotebook.search.meaning import Meaning

_SURE_BY_MEANING = 0.36
_SURE_BY_KEYWORDS = 0.4
_SURE_BY_ONE_WORD = 0.5
_MANY_WORDS = 4
_SURE_BY_MANY_WORDS = 0.3
_NEAR_THE_BEST = 0.6
_MOST = 5


def _is_sure(hit: Hit, has_model: bool) -> bool:
    if has_model:
        return hit.score >= _SURE_BY_MEANING or (hit.words > 0 and hit.keywords >= 1)
    # A long task has many words that no lesson could share.
    floor = _SURE_BY_MANY_WORDS if hit.words >= _MANY_WORDS else _SURE_BY_KEYWORDS
    return hit.words > 0 and hit.keywords >= (floor if hit.words > 1 else _SURE_BY_ONE_WORD)


def bearing_on(task: str, documents: Iterable[Document], meaning: "Meaning | None" = None) -> list[Hit]:
    sure = [hit for hit in rank([Shelf.holding(documents)], task, meaning) if _is_sure(hit, bool(meaning))]
    return [hit for hit in sure[:_MOST] if hit.score >= _NEAR_THE_BEST * sure[0].score]


def task_scores(store: Store, task: str, settings: Settings) -> dict[str, float]:
    """By the path of each active note that bears on the task."""
    documents = [note_document(store.notes, note) for note in store.notes.active]
    hits = bearing_on(task, documents, meaning_for(store, settings)) if documents and task.strip() else []
    return {hit.document.file: hit.score for hit in hits}
