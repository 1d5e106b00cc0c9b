"""Measure how near documents are to a query in meaning. Vectors are saved under the text that they stand for."""

import io
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from gitnotebook.local.records import LocalRecords
from gitnotebook.model.ids import digest
from gitnotebook.search.documents import Document
from gitnotebook.search.model import Model, Vectors
from gitnotebook.search.saved import read_saved, save
from gitnotebook.text import printable

Progress = Callable[[Sequence[str]], Iterable[str]]

_BY_SENTENCE = ("note", "decision", "manual")
_MOST_SENTENCES = 30
_MOST_VECTORS = 30_000


def _passages(document: Document) -> list[str]:
    """List a document's whole text, and then its parts.

    One vector for a long lesson would blur the sentence that answers the question.
    """
    if document.kind not in _BY_SENTENCE:
        return [document.text]
    sentences = re.split(r"(?<=[.!?])\s+|\n\s*[-*]\s|\n\n", document.body)
    return [document.text, document.title, *[text for text in sentences if len(text.split()) > 3][:_MOST_SENTENCES]]


class Meaning:
    def __init__(self, model: Model, local: LocalRecords, progress: Progress = iter) -> None:
        self._model = model
        self._local = local
        self._progress = progress
        self._name = f"cache/vectors-{digest(model.fingerprint, 12)}.npz"

    def likeness(self, query: str, documents: Sequence[Document]) -> list[float]:
        """Score each document, half by its whole text and half by its best part.

        A score is near 0 for no relation, and at most 1.
        """
        passages = [[printable(text) for text in _passages(document)] for document in documents]
        asked = self._model.embed([printable(query)])[0].astype(np.float32)
        vectors = self._vectors({text for texts in passages for text in texts})
        cosines = ([float(vectors[text] @ asked) for text in texts] for texts in passages)
        return [(whole + max(parts, default=whole)) / 2 for whole, *parts in cosines]

    def _vectors(self, texts: Iterable[str]) -> dict[str, Vectors]:
        known: dict[str, Vectors] = {}
        if saved := read_saved(self._local, self._name):
            arrays = np.load(io.BytesIO(saved))
            known = dict(zip(arrays["keys"].tolist(), arrays["vectors"], strict=True))
        keys = {text: digest(text, 24) for text in texts}
        if new := sorted(text for text, key in keys.items() if key not in known):
            try:
                for text in self._progress(new):
                    known[keys[text]] = self._model.embed([text])[0]
            finally:  # An interrupted first run is not wasted.
                self._save(known, set(keys.values()))
        return {text: known[key] for text, key in keys.items()}

    def _save(self, known: dict[str, Vectors], in_use: set[str]) -> None:
        if kept := sorted(known, key=lambda key: key in in_use)[-_MOST_VECTORS:]:
            packed = io.BytesIO()
            np.savez(packed, keys=np.array(kept), vectors=np.stack([known[key] for key in kept]))
            save(self._local, self._name, packed.getvalue(), private=True)
