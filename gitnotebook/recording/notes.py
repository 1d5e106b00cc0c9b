"""Add, change and retire field notes. A committed note is never edited, so that no two branches conflict over it."""

from collections.abc import Mapping, Sequence

from gitnotebook.errors import UsageError
from gitnotebook.format.dates import time_in_name
from gitnotebook.format.document import apply_edits, parse_document
from gitnotebook.format.escaping import escape_heading
from gitnotebook.format.front_matter import front_matter_edits
from gitnotebook.format.note_parser import parse_note
from gitnotebook.model.ids import random_id
from gitnotebook.model.layout import AMENDMENTS, NOTES, name_of
from gitnotebook.model.note import REVISES, TRIGGERS, Note, amendment_mark
from gitnotebook.recording.format_upgrade import raise_format
from gitnotebook.recording.handovers import record_state_edits
from gitnotebook.recording.overlaps import notices_of_near_notes, notices_of_notes_on_branches
from gitnotebook.recording.rendering import front_matter_lines, prose_lines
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
    if front.get("forbid") and transaction.store.apart:
        problem = f"a {transaction.store.apart} note can refuse no commit, so it cannot forbid a line"
        raise UsageError(problem, "Leave `forbid` out, or put the note in a shared notebook.")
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
    return _amend(transaction, note, note.rule, front, episode, stage)


def _amend(
    transaction: Transaction, note: Note, rule: str, front: Mapping[str, object], episode: str, stage: bool
) -> Note:
    start = f"{note.number:04}-{note.suffix}-"
    # Amendments apply in the order of their names, so this one's must come last whatever the clock says.
    earlier = filter(None, (time_in_name(name_of(path).removeprefix(start)) for path in note.amendments))
    moment = max([transaction.now, *(seconds + 1 for seconds, _ in earlier)])
    path = f"{AMENDMENTS}/{start}{utc(moment, '%Y-%m-%d-%H%M%S')}-{random_id(4)}.md"
    amendment = _save(transaction, path, _heading(rule), front, episode, stage)
    raise_format(transaction)
    return note.amended_by(amendment)


def add_note(
    transaction: Transaction,
    rule: str,
    episode: str = "",
    kind: str = "",
    triggers: Mapping[str, str | Sequence[str] | None] | None = None,
    stage: bool = True,
    always: bool = False,
    replaces: Note | None = None,
) -> Note:
    """Add a note. If an active one already states the rule, that one gains the episode and the triggers instead."""
    rule = real_line(rule, "the rule")
    episode = real_text(episode, "the episode") if episode else ""
    notes = transaction.store.notes
    same = next((note for note in notes.active if normalise(note.rule) == normalise(rule)), None)
    front: dict[str, object] = {} if same else {"created": utc(transaction.now)}
    if kind and not (same and same.field("kind") == kind):
        front["kind"] = kind
    if always and not (same and same.is_always_shown):
        front["always"] = "true"
    for name, given in (triggers or {}).items():
        patterns = [given] if isinstance(given, str) else given or ()
        known = same.trigger(name) if same else []
        if set(patterns) - set(known):
            front[name] = list(dict.fromkeys([*known, *patterns]))
    if same is None:
        path = note_path(notes.next_number, random_id(4), rule)
        added = _save(transaction, path, _heading(rule), front, episode, stage)
        transaction.notices += notices_of_near_notes(notes, added, replaces, transaction.store.apart)
        if not transaction.store.apart:
            transaction.notices += notices_of_notes_on_branches(transaction.store, added)
        return added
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


def revise_note(transaction: Transaction, note: Note, parts: Mapping[str, object], stage: bool = True) -> Note:
    """Replace some parts of a note: its rule, its episode or keys of its front matter. An empty value removes one."""
    _require_active(note)
    rule = real_line(str(parts["rule"]), "the rule") if "rule" in parts else note.rule
    episode = real_text(str(parts["episode"]), "the episode") if parts.get("episode") else ""
    wanted = {**parts, "rule": rule, **({"episode": episode} if "episode" in parts else {})}
    present = editable_parts(note)
    changed = [key for key, value in wanted.items() if value != present[key]]
    if not changed:
        return note
    front = {key: wanted[key] or None for key in changed if key not in ("rule", "episode")}
    episode = episode if "episode" in changed else ""
    if note.path in transaction.position.committed_files or note.amendments:
        seen = " ".join(map(amendment_mark, note.amendments)) or None
        return _amend(transaction, note, rule, {REVISES: changed, "seen": seen, **front}, episode, stage)
    content = transaction.store.content(note.path)
    document = parse_document(note.path, content)
    title = next(block for block in document.blocks if block.kind == "heading" and block.text)
    end = len(document.lines) if "episode" in changed else title.end
    content = apply_edits(content, [(title.start, end, [f"# {escape_heading(rule)}"])])
    return _save(transaction, note.path, content, front, episode, stage)


def editable_parts(note: Note) -> dict[str, object]:
    always = "true" if note.is_always_shown else ""
    triggers = {name: note.trigger(name) for name in TRIGGERS}
    return {"rule": note.rule, "episode": note.episode, "kind": note.field("kind"), "always": always, **triggers}


def note_as_document(note: Note) -> bytes:
    """Write a note as one file, with its amendments applied, for an editor."""
    front = {key: value or None for key, value in editable_parts(note).items() if key not in ("rule", "episode")}
    body = ["", *prose_lines(note.episode)] if note.episode else []
    return "\n".join([*front_matter_lines(front), f"# {escape_heading(note.rule)}", *body, ""]).encode()


def confirm_note(transaction: Transaction, note: Note, stage: bool = True) -> Note:
    """Record that a note still holds for the code as it is now."""
    _require_active(note)
    return _change(transaction, note, {"confirmed": utc(transaction.now)}, "", stage)


def _require_active(note: Note) -> None:
    if note.is_retired:
        raise UsageError(f"note {note.number} is retired: {note.field('why')}", "Add a new one: git quaderno note add")
