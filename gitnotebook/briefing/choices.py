"""Choose the notes and items that bear on the task, or else on the next step, where not all of them can be shown."""

from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.store.store import Store

if TYPE_CHECKING:
    from gitnotebook.search.meaning import Meaning

_MOST_ITEMS = 10
# An item that fails to be a sure match may still be a better choice than one that is merely newer.
_LIKELY = 0.3
# With no task, so many of each section's newest items are weighed, because reading them all would slow every boot.
_NEWEST_WEIGHED = 100


class Choices:
    """The choice for a next step is remembered, so that a warm `boot` loads nothing of search."""

    def __init__(
        self, store: Store, subject: str, is_task: bool, may_use_model: bool, most_indexed: int | None
    ) -> None:
        self._store = store
        self._subject = subject
        self._is_task = is_task
        self._may_use_model = may_use_model and is_task
        self._most_indexed = most_indexed
        # These say why the configured model could not be used.
        self.notices: list[str] = []

    @cached_property
    def _meaning(self) -> "Meaning | None":
        from gitnotebook.search.settings import Settings, meaning_for

        return meaning_for(self._store, Settings(tell=self.notices.append)) if self._may_use_model else None

    @cached_property
    def notes(self) -> dict[str, float]:
        """Map the path of each note that bears on the subject to its score."""
        if not self._subject or not self._store.notes.active:
            return {}
        if self._is_task:
            return self._score_notes()
        inputs = self._subject, self._store.note_versions
        return dict(self._store.index.remember("notes for a step", inputs, self._score_notes))

    @cached_property
    def items(self) -> list[str]:
        """List the ids of the decisions, constraints and pending items that bear on the subject, best first."""
        if not self._subject:
            return []
        if self._is_task:
            return self._rank_items()
        return list(self._store.ledger.remember("items for a step", self._subject, self._rank_items))

    def bearing_elsewhere(self, elsewhere: Elsewhere) -> list[str]:
        """List the ids of the other places' records that bear on the subject."""

        def rank() -> list[str]:
            from gitnotebook.search.advice import bearing_elsewhere

            return bearing_elsewhere(elsewhere, self._subject, self._meaning)

        if not self._subject or not elsewhere.version:
            return []
        inputs = self._subject, elsewhere.version
        return rank() if self._is_task else list(self._store.index.remember("elsewhere for a step", inputs, rank))

    def _score_notes(self) -> dict[str, float]:
        from gitnotebook.search.advice import note_scores

        return note_scores(self._store, self._subject, self._meaning)

    def _rank_items(self) -> list[str]:
        from gitnotebook.search.advice import SECTIONS, Advice
        from gitnotebook.search.documents import item_document
        from gitnotebook.search.tasks import candidates_for
        from gitnotebook.search.word_table import WordTable

        if self._is_task:
            table = Advice(self._store, self._most_indexed).items()
        else:
            newest = (islice(self._store.state.newest_first(section), _NEWEST_WEIGHED) for section in SECTIONS)
            table = WordTable.holding(item_document(item.kind, item) for items in newest for item in items)
        hits = candidates_for(self._subject, [table], self._meaning)
        return [hit.document.id for hit in hits[:_MOST_ITEMS] if hit.score >= _LIKELY]
