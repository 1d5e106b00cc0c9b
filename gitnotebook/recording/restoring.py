"""Bringing back what a reset or a revert took out of the notebook."""

from typing import NamedTuple

from gitnotebook.errors import UsageError
from gitnotebook.history.reverts import loss_in
from gitnotebook.history.uncommitted import vanished
from gitnotebook.notebook.handover import short_id
from gitnotebook.notebook.layout import is_handover, stem
from gitnotebook.notebook.sources import MemorySource
from gitnotebook.recording.handovers import Recorded, own_draft, record
from gitnotebook.recording.transaction import Transaction
from gitnotebook.recording.update import Update


class Restored(NamedTuple):
    paths: list[str]
    recorded: Recorded | None = None


def _vanished_named(transaction: Transaction, reference: str) -> list[str]:
    paths = [lost.path for lost in vanished(transaction.store, transaction.position)]
    name = reference.rpartition("/")[2].removesuffix(".md")
    return [path for path in paths if not name or name in (short_id(stem(path)), stem(path), stem(path)[:9])]


def _nothing_lost(reference: str) -> UsageError:
    problem = f"nothing that was lost is named {reference}" if reference else "no uncommitted record has vanished"
    return UsageError(problem, "`git quaderno boot` lists what was lost, each with its command.")


def discard(transaction: Transaction, reference: str) -> list[str]:
    paths = _vanished_named(transaction, reference)
    if not paths:
        raise _nothing_lost(reference)
    for path in paths:
        transaction.copies.forget(path)
    return paths


def restore(transaction: Transaction, reference: str) -> Restored:
    """A vanished draft or note by its name, all of them with no name, or what went with a revert by its commit."""
    if paths := _vanished_named(transaction, reference):
        files = {path: transaction.copies.read(path) or b"" for path in paths}
        found = transaction.store.of(MemorySource(files)).read_handovers(filter(is_handover, paths))
        for path, content in files.items():
            transaction.write(path, content)
        # A draft of another session would otherwise slip into this session's next commit.
        unstaged = {file.path for file in found if file.missing or not transaction.identity.owns(file.outline)}
        if staged := [path for path in paths if path not in unstaged]:
            transaction.stage(staged)
        for file in (file for file in found if not transaction.identity.owns(file.outline)):
            transaction.notices.append(
                f"To take it up in this session: git quaderno handover --adopt {short_id(file.id)}"
            )
        return Restored(paths)
    commit = transaction.repository.resolve(reference)[0] if reference else ""
    reader = transaction.position.reader
    loss = loss_in(transaction.store, reader, reader.commits(commit, 1)[0]) if commit else None
    if not loss or not (loss.entries or loss.notes):
        raise _nothing_lost(reference)
    notes = [note.path for note in loss.notes]
    for path in notes:
        transaction.write(path, transaction.store.of(loss.source).content(path))
    if notes:
        transaction.stage(notes)
    # Not the whole handover: what it called completed went with the code, and its next steps are out of date.
    entries = [
        entry._replace(details={k: v for k, v in entry.details.items() if k != "repeats"}) for entry in loss.entries
    ]
    recorded = record(transaction, Update(entries=entries, new=True), own_draft(transaction)) if entries else None
    return Restored(notes, recorded)
