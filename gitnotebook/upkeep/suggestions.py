"""List the records that `tidy` asks the user to look at, each with the commands that would drop or keep it.

The panel shows the same list. An "item" is a goal, a task, a decision or a rule of the state.
"""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitnotebook.history.position import Position
from gitnotebook.model.item import StateItem
from gitnotebook.model.layout import HANDOVERS
from gitnotebook.model.note import Note
from gitnotebook.model.open_items import kind_of
from gitnotebook.model.path_patterns import PathPatterns
from gitnotebook.model.references import item_tag
from gitnotebook.progress import tracked
from gitnotebook.search.similarity import similar_pairs
from gitnotebook.store.staleness import Staleness, item_patterns
from gitnotebook.store.store import Store
from gitnotebook.text import age, clip
from gitnotebook.upkeep.drift import Drift

REASONS = {
    "alike": "Alike in words (read both: they may agree, conflict or be about different things)",
    "idle": "Idle for long",
    "overtaken": "Their files were changed with no handover",
    "gone": "Their code has gone",
    "changed": "Their code has changed much",
}
_IDLE_SECONDS = 30 * 86400
# Code has changed much once this share of its lines has.
_LARGE_SHARE = 0.5
_FEWEST_TEXTS_TO_CACHE = 100
# The flag of `handover` that records an item of each kind.
_FLAGS = {
    "goals": "--goal",
    "pending": "--pending",
    "blocked": "--blocked",
    "decisions": "--decide",
    "constraints": "--constraint",
    "dependencies": "--depends",
}


class Suggestion(NamedTuple):
    """A note or an item to look at. `reason` is a key of REASONS, and `detail` gives the evidence.

    `command` gives the record up, and `keep` confirms that it still holds. Either is empty where it would not help.
    `kind` is "note" or "item", and `ref` is what `show` takes.
    """

    reason: str
    kind: str
    ref: str
    text: str
    detail: str
    command: str = ""
    keep: str = ""

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "command": self.command or None, "keep": self.keep or None}


def _handover_command(*words: str) -> str:
    return shlex.join(["git", "quaderno", "handover", *words])


def _for_item(reason: str, item: StateItem, detail: str, why: str, may_keep: bool = False) -> Suggestion:
    """Return a suggestion to drop an item, with `why` as the reason to record.

    With `may_keep`, it also has the command that restates the item.
    """
    keep = ""
    if may_keep:
        # Restating an item mentions it anew, and both idleness and drift count from the last mention.
        if kind_of(item.kind) == "task":
            words = [item.id]
        else:
            words = [item.text]
            for path in item.paths:
                words += ["--path", path]
        keep = _handover_command(_FLAGS[item.kind], *words)
    return Suggestion(
        reason=reason,
        kind="item",
        ref=item.id,
        text=item.text,
        detail=detail,
        command=_handover_command("--drop", item.id, "--why", why),
        keep=keep,
    )


def _about(paths: Sequence[str], by: str = "") -> str:
    """Return a suffix such as " (for src/; by user)", or an empty string if there is nothing to say."""
    facts = []
    if paths:
        facts.append(f"for {', '.join(paths)}")
    if by:
        facts.append(f"by {by}")
    return f" ({'; '.join(facts)})" if facts else ""


def _alike_pairs(store: Store, texts: list[str]) -> list[list[int]]:
    """Return the indexes of each pair of alike texts.

    The result for a long list is cached, because it is slow to find, and most commits change none of the texts.
    """
    if len(texts) < _FEWEST_TEXTS_TO_CACHE:
        return list(map(list, similar_pairs(texts)))
    return list(store.index.remember("alike texts", texts, lambda: list(similar_pairs(texts))))


def _alike(store: Store, open_items: Sequence[StateItem]) -> Iterator[Suggestion]:
    """Yield the pairs of records that share most of their words. That is all we know, so no command is offered."""
    notes, active = store.notes, store.notes.active
    for earlier, later in _alike_pairs(store, [note.rule for note in active]):
        old, new = active[earlier], active[later]
        both = "\n".join(f"{notes.label(note)} {note.rule}{_about(note.scope.written)}" for note in (old, new))
        yield Suggestion(reason="alike", kind="note", ref=notes.reference(old), text=old.rule, detail=both)
    by_kind: dict[tuple[str, frozenset[str]], list[StateItem]] = {}
    for item in open_items:
        by_kind.setdefault((kind_of(item.kind), frozenset(item.paths)), []).append(item)
    for items in by_kind.values():
        for earlier, later in _alike_pairs(store, [item.text for item in items]):
            pair = items[earlier], items[later]
            lines = (
                f"{item_tag(item.id)} {item.text}{_about(item.paths, item.details.get('by', ''))}" for item in pair
            )
            yield Suggestion(reason="alike", kind="item", ref=pair[0].id, text=pair[0].text, detail="\n".join(lines))


def _idle(open_items: Sequence[StateItem], now: float) -> Iterator[Suggestion]:
    """Yield the goals and tasks that no handover has mentioned for a long time."""
    for item in open_items:
        idle = now - item.last_mentioned
        if item.kind in ("goals", "pending", "blocked") and idle >= _IDLE_SECONDS:
            detail = f"No handover has mentioned it for {age(idle)}."
            yield _for_item("idle", item, detail, f"Idle for {age(idle)}.", may_keep=True)


def _doubt(drift: Drift, record: str, text: str, patterns: PathPatterns) -> tuple[str, str]:
    """Return the reason to doubt a record, with a sentence about it. Both are empty if there is none."""
    if gone := drift.gone(record, text, patterns):
        return "gone", f"No file matches {clip(', '.join(gone), 200)}."
    if (share := drift.share_changed(record, text, patterns)) >= _LARGE_SHARE:
        return "changed", f"{share:.0%} of the lines of its files have changed."
    return "", ""


def _drifted_note(store: Store, drift: Drift, note: Note) -> Iterator[Suggestion]:
    """Yield a suggestion if the code that a note is about has gone or changed much."""
    reason, detail = _doubt(drift, note.newest_file, f"{note.rule}\n{note.episode}", note.scope)
    if not reason:
        return
    name = store.notes.reference(note)
    # A note whose own paths match nothing stays stale until they are corrected, or taken away.
    keep = f"edit {name} --path ''" if reason == "gone" and note.scope else f"confirm {name}"
    retire = f"git quaderno note retire {name} --why {shlex.quote(detail)}"
    yield Suggestion(
        reason=reason,
        kind="note",
        ref=name,
        text=note.rule,
        detail=detail,
        command=retire,
        keep=f"git quaderno note {keep}",
    )


def _drifted_item(store: Store, drift: Drift, item: StateItem, changed: str) -> Iterator[Suggestion]:
    """Yield a suggestion if the code that an item is about has gone or changed much.

    `changed` is a sentence about the later commits to its files, or is empty.
    """
    patterns = item_patterns(store, item.paths) if item.paths else PathPatterns()
    record = f"{HANDOVERS}/{item.mentions[-1].handover}.md"
    reason, detail = _doubt(drift, record, " ".join([item.text, *item.details.values()]), patterns)
    if not reason:
        return
    # A task may be about a file that is still to be written, and its files are meant to change.
    is_to_be_done = item.kind in ("goals", "pending", "blocked")
    if is_to_be_done and (reason == "changed" or not drift.existed(record, patterns)):
        return
    full_detail = f"{detail} {changed}." if changed else detail
    # Restating an item cannot help if its own paths match nothing.
    yield _for_item(reason, item, full_detail, detail, may_keep=reason == "changed" or not patterns)


def _overtaken(staleness: Staleness, item: StateItem) -> Iterator[Suggestion]:
    """Yield a suggestion if commits with no handover have changed an item's files."""
    if commits := staleness.later_changes(item):
        why = f"Overtaken by {commits[0].id[:7]}: {commits[0].subject}"
        yield _for_item("overtaken", item, f"{staleness.changed_since(item)}.", why, may_keep=True)


def _from_the_code(store: Store, position: Position, items: Sequence[StateItem]) -> Iterator[Suggestion]:
    """Yield the suggestions that come from comparing the records with the code. Each record may cost a run of git."""
    staleness = Staleness(store, position.files_at)
    drift = Drift(store.index, position, staleness)
    for note in tracked("Comparing the notes with the code", store.notes.active):
        yield from _drifted_note(store, drift, note)
    for item in tracked("Comparing the items with the code", items):
        drifted = list(_drifted_item(store, drift, item, staleness.changed_since(item)))
        yield from drifted if drifted else _overtaken(staleness, item)


def suggestions(store: Store, position: Position, now: float, compares_code: bool = True) -> list[Suggestion]:
    """Return the suggestions for a notebook, in the order of REASONS. Without `compares_code` only the quick ones."""
    items = store.state.open_items
    suggested = [*_alike(store, items), *_idle(items, now)]
    if compares_code:
        suggested += _from_the_code(store, position, items)
    return sorted(suggested, key=lambda suggestion: list(REASONS).index(suggestion.reason))
