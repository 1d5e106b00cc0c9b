"""What a revert took out of the notebook along with the code."""

from collections.abc import Iterable
from typing import NamedTuple

from gitnotebook.git.objects import Commit, Reader
from gitnotebook.notebook.handover import Entry
from gitnotebook.notebook.layout import is_handover, is_note
from gitnotebook.notebook.note import Note
from gitnotebook.notebook.sources import BlobSource
from gitnotebook.notebook.store import Store
from gitnotebook.notebook.vocabulary import CLOSING_SECTIONS, ITEM_SECTIONS
from gitnotebook.text import normalise

# A problem counts as still on record if one of this many of the newest handovers has it.
_MOST_HANDOVERS = 50


class Loss(NamedTuple):
    """The open items, problems and notes that went with one commit, and are not back."""

    commit: Commit
    entries: list[Entry]
    notes: list[Note]
    source: BlobSource


def losses(store: Store, reader: Reader, commits: Iterable[Commit]) -> list[Loss]:
    found = (loss_in(store, reader, commit) for commit in commits)
    return [loss for loss in found if loss.entries or loss.notes]


def loss_in(store: Store, reader: Reader, commit: Commit) -> Loss:
    deleted = {change.path: change.old for change in commit.changes if change.status == "D"}
    records = {path: blob for path, blob in deleted.items() if is_handover(path) or is_note(path)}
    present = {*store.source.paths, *store.ledger.archived}
    source = BlobSource(reader, {path: blob for path, blob in records.items() if path not in present})
    if not source.files:
        return Loss(commit, [], [], source)
    gone = store.of(source)
    handovers = gone.read_handovers(filter(is_handover, source.paths))
    with_them = store.ledger.state(adding=handovers)
    lately = store.ledger.newest_where(bool, _MOST_HANDOVERS)
    problems = {normalise(entry.text) for file in lately for entry in file.under("problems")}

    def is_lost(entry: Entry) -> bool:
        if entry.section == "problems":
            return normalise(entry.text) not in problems
        if entry.section not in ITEM_SECTIONS or entry.section in CLOSING_SECTIONS:
            return False
        was, now = with_them.with_id(entry.id), store.state.with_id(entry.id) or store.state.open_with_text(entry.text)
        return was is not None and was.status == entry.section and not (now and now.status == was.status)

    rules = {normalise(note.rule) for note in store.notes}
    notes = [note for note in gone.notes.active if normalise(note.rule) not in rules]
    return Loss(commit, [entry for file in handovers for entry in file.entries if is_lost(entry)], notes, source)
