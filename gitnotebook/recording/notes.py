"""Add and retire field notes. A committed note is never edited, so that no two branches conflict over it."""

from collections.abc import Mapping, Sequence

from gitnotebook.errors import UsageError
from gitnotebook.format.document import apply_edits, parse_document
from gitnotebook.format.escaping import escape_heading
from gitnotebook.format.front_matter import front_matter_edits
from gitnotebook.format.note_parser import parse_note
from gitnotebook.model.ids import random_id
from gitnotebook.model.layout import AMENDMENTS, NOTES
from gitnotebook.model.note import Note
from gitnotebook.recording.format_upgrade import raise_format
from gitnotebook.recording.handovers import record_state_edits
from gitnotebook.recording.rendering import prose_lines
from gitnotebook.recording.transaction import Transaction
from gitnotebook.recording.update import real_line, real_text
from gitnotebook.text import normalise, slug, utc


def note_path(number: int, suffix: str, rule: str) -> str:
    return f"{NOTES}/{number:04}-{suffix}-{slug(rule) or 'note'}.md"


def _heading(rule: str) -> bytes:
    return f"# {escape_heading(rule)}\n".encode()


def _save(
    transaction: Transaction, path: str, content: bytes, front: Mapping[str, object], episode: str, stage: bool
) -> Note:
    if episode:
        end = len(content.splitlines())
        content = apply_edits(content, [(end, end, ["", *prose_lines(episode)])])
    content = apply_edits(content, front_matter_edits(parse_document(path, content).front, front))
    transaction.write(path, content)
    record_state_edits(transaction, stage)
    if stage:
        transaction.stage([path])
    return parse_note(path, content)


def _change(transaction: Transaction, note: Note, front: Mapping[str, object], episode: str, stage: bool) -> Note:
    """Change the note's own file if no commit holds it yet, and otherwise write an amendment."""
    if note.path not in transaction.position.committed_files:
        return _save(transaction, note.path, transaction.store.content(note.path), front, episode, stage)
    if not front and not episode:
        return note
    path = f"{AMENDMENTS}/{note.number:04}-{note.suffix}-{utc(transaction.now, '%Y-%m-%d-%H%M%S')}-{random_id(4)}.md"
    amendment = _save(transaction, path, _heading(note.rule), front, episode, stage)
    raise_format(transaction)
    return note.amended_by(amendment)


def add_note(
    transaction: Transaction,
    rule: str,
    episode: str = "",
    kind: str = "",
    triggers: Mapping[str, str | Sequence[str] | None] | None = None,
    stage: bool = True,
) -> Note:
    """Add a note. If an active one already states the rule, that one gains the episode and the triggers instead."""
    rule = real_line(rule, "the rule")
    episode = real_text(episode, "the episode") if episode else ""
    notes = transaction.store.notes
    same = next((note for note in notes.active if normalise(note.rule) == normalise(rule)), None)
    front: dict[str, object] = {} if same else {"created": utc(transaction.now)}
    if kind and not (same and same.field("kind") == kind):
        front["kind"] = kind
    for name, given in (triggers or {}).items():
        patterns = [given] if isinstance(given, str) else given or ()
        known = same.trigger(name) if same else []
        if set(patterns) - set(known):
            front[name] = list(dict.fromkeys([*known, *patterns]))
    if same is None:
        path = note_path(notes.next_number, random_id(4), rule)
        return _save(transaction, path, _heading(rule), front, episode, stage)
    transaction.notices.append(f"Note {notes.label(same)} already states this rule, so no new note was made.")
    return _change(transaction, same, front, "" if episode in same.episode else episode, stage)


def retire_note(transaction: Transaction, note: Note, why: str, successor: Note | None, stage: bool = True) -> Note:
    if successor and successor.path == note.path:
        raise UsageError("a note cannot replace itself", "Give the new note a different rule.")
    front = {"retired": note.field("retired") if note.is_retired else utc(transaction.now)}
    front["why"] = real_line(why, "the reason")
    if successor:
        front["replaced_by"] = f"#{successor.id}"
    is_repeated = all(value in note.field(key) for key, value in front.items())
    return _change(transaction, note, {} if is_repeated else front, "", stage)
