"""Match records against a task, a plan or an error by their words, and by meaning if a model is turned on.

`recall/engine.py` calls this. `recall/nearness.py` does the ranking, and this module turns its results into `Match`es.

A standing record is one that still holds: an active note, an open item or a past problem. A word table is a full-text
index.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitnotebook.errors import UsageError
from gitnotebook.places.remarks import retired_remark
from gitnotebook.recall.corpus import Corpus
from gitnotebook.recall.listing import MOST_IN_FULL
from gitnotebook.recall.nearness import by_nearness, records_describing_error
from gitnotebook.recall.preparing import prepare_in_background
from gitnotebook.recall.reading import changed_rules
from gitnotebook.recall.record import Record, with_changes
from gitnotebook.recall.triggers import Match
from gitnotebook.recall.word_table import Summary, WordTable
from gitnotebook.store.later_changes import changes_in_words
from gitnotebook.store.staleness import Staleness
from gitnotebook.text import size

if TYPE_CHECKING:
    from gitnotebook.recall.meaning import Meaning

# The few records that are quoted in full share this many bytes.
_ROOM_IN_FULL = 1400


class _Wording:
    """Formats matched records, adding what has happened to each since it was indexed: retirement or changed files."""

    def __init__(self, corpus: Corpus) -> None:
        self._store = corpus.store
        self._staleness = Staleness(corpus.store)
        self._retired_elsewhere = corpus.elsewhere.records.retired
        self._later_commits = changed_rules(corpus.elsewhere, self._staleness)

    @cached_property
    def _retired_here(self) -> set[str]:
        return {note.id for note in self._store.notes if note.is_retired}

    def is_current(self, record: Summary | Record) -> bool:
        """Return False for a problem that repeats a retired note, because it carries that note's outdated fix."""
        note_id = record.repeats
        if not note_id:
            return True
        return note_id not in self._retired_elsewhere and note_id not in self._retired_here

    def _with_changes(self, key: str, text: str) -> str:
        return with_changes(text, changes_in_words(self._later_commits.get(key, [])))

    def line(self, key: str, line: str) -> str:
        """Return a record's line, with any later changes to its files and any retirement on another branch."""
        line = self._with_changes(key, line)
        if key in self._retired_elsewhere:
            return f"{line} ({retired_remark(self._retired_elsewhere[key])})"
        return line

    def in_full(self, records: Sequence[Record]) -> dict[str, str]:
        """Map each record's id to its full text, shortened so that the first few fit in `_ROOM_IN_FULL` together."""
        sharing = sorted(records[:MOST_IN_FULL], key=lambda record: size(record.text))
        room = _ROOM_IN_FULL
        texts = {}
        # The shortest goes first, so that the room it does not need passes to the longer ones.
        for done, record in enumerate(sharing):
            share = room // (len(sharing) - done)
            texts[record.id] = self._in_full(record, share - 1)  # One byte is for the line break.
            room -= size(texts[record.id]) + 1
        for record in records[MOST_IN_FULL:]:
            texts[record.id] = self._in_full(record, _ROOM_IN_FULL // MOST_IN_FULL)
        return texts

    def _in_full(self, record: Record, room: int) -> str:
        if record.id in self._retired_elsewhere:
            return record.in_full(room, retired_remark(self._retired_elsewhere[record.id]))
        is_stale = not record.place and self._staleness.is_stale_as_written(record.paths)
        return self._with_changes(record.id, record.in_full(room, "its files are gone" if is_stale else ""))


def for_task(corpus: Corpus, task: str) -> list[Match]:
    """Return a match for every standing record, nearest first.

    If a table or a vector was not ready, a background process is started to prepare it for next time.
    """
    tables, meaning = corpus.tables.standing, corpus.meaning
    try:
        matches = _matches(corpus, task, tables, meaning)
    except UsageError:
        is_in_a_hook = corpus.most_to_index is not None
        if not is_in_a_hook:
            raise
        # The model's files are damaged, which `search` will say. A hook goes on without them.
        matches = _matches(corpus, task, tables, meaning=None)
    # A table has no stamp until it has read all its sources.
    has_incomplete_table = not all(table.stamp for table in tables)
    lacks_vectors = meaning is not None and meaning.has_skipped_records
    if has_incomplete_table or lacks_vectors:
        prepare_in_background(corpus.store)
    return matches


def for_plan(corpus: Corpus, plan: str) -> list[Match]:
    """Return a match for each note and each recent item and problem, nearest first, by words alone."""
    return _matches(corpus, plan, corpus.tables.recent, meaning=None)


def _matches(corpus: Corpus, task: str, tables: Sequence[WordTable], meaning: "Meaning | None") -> list[Match]:
    """Rank the tables' records against a task, and format each as a match. Only a sure one gets its full text."""
    wording = _Wording(corpus)
    ranked = by_nearness(task, tables, meaning, wording.is_current)
    texts = wording.in_full([result.record for result in ranked if result.record])
    return [
        Match(
            key=summary.id,
            kind=summary.kind,
            line=wording.line(summary.id, summary.line),
            text=texts.get(summary.id, ""),
            reason="task",
            is_sure=summary.id in texts,
            is_near=is_near,
            has_cues=summary.has_cues,
        )
        for summary, is_near, _ in ranked
    ]


def for_error(corpus: Corpus, lines: str) -> list[Match]:
    """Return the notes and past problems that describe the error in these lines of output."""
    wording = _Wording(corpus)
    candidates = records_describing_error(lines, corpus.tables.standing)
    records = [record for record in candidates if record.kind in ("note", "problem") and wording.is_current(record)]
    texts = wording.in_full(records)
    return [
        Match(key=record.id, kind=record.kind, line=record.line(), text=texts[record.id], reason="error")
        for record in records
    ]
