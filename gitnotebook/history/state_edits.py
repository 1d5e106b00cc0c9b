"""What someone changed in a rendering of the state, as entries for a handover."""

import re
from typing import NamedTuple

from gitnotebook.errors import Finding, UnreadableError
from gitnotebook.git.objects import ProgramReader
from gitnotebook.notebook.handover import Entry, Handover
from gitnotebook.notebook.layout import STATE_FILE
from gitnotebook.notebook.sources import commit_source
from gitnotebook.notebook.state import State
from gitnotebook.notebook.state_seal import is_sealed, named_digest, words_digest
from gitnotebook.notebook.store import Store
from gitnotebook.notebook.vocabulary import CLOSING_SECTIONS, ITEM_SECTIONS, label_of
from gitnotebook.text import clip, normalise

RENDERINGS = "renderings"


class Edits(NamedTuple):
    """`entries` are the edits that the state does not hold yet. `notices` tell of those that change nothing."""

    entries: list[Entry]
    notices: list[Finding]
    other_text: list[tuple[str, str]]


def edits_in_place(store: Store) -> Edits | None:
    """None if the store's CURRENT_STATE.md matches its digest or HEAD's version, however stale it is."""
    text = store.text(STATE_FILE)
    if not text.strip() or is_sealed(text):
        return None
    repository = store.repository
    committed = store.of(commit_source(ProgramReader(repository), repository.head)).text(STATE_FILE)
    if words_digest(text) == words_digest(committed):
        return None
    # After a union merge, HEAD's version is what the editor opened, though it too fails its digest.
    kept = (
        None
        if named_digest(text) == named_digest(committed)
        else store.local.read_sealed(f"{RENDERINGS}/{named_digest(text)}")
    )
    return compare(STATE_FILE, kept.decode(errors="replace") if kept else committed, text, store.state)


def _parse(name: str, text: str) -> Handover:
    from gitnotebook.notebook.handover_parser import parse_undated

    # An empty section's filler would join whatever is typed right beside it.
    return parse_undated(name, re.sub(r"(?m)^None\.[ \t]*$", "", text).encode())[0]


def compare(name: str, before: str, after: str, state: State) -> Edits:
    edited = _parse(name, after)
    if error := next((finding for finding in edited.findings if finding.is_error), None):
        raise UnreadableError(*error[:5])
    if not any(section.key in ITEM_SECTIONS for section in edited.sections):
        fix = "Write Markdown like CURRENT_STATE.md, with headings such as `## Pending`."
        raise UnreadableError(name, 1, "no-sections", "this has none of the state's sections", fix)
    original = _parse(name, before)
    unmatched = [entry for entry in original.entries if entry.section in ITEM_SECTIONS]
    edits = Edits([], [], _added_text(original, edited))
    for entry in (entry for entry in edited.entries if entry.section in ITEM_SECTIONS):
        same = [
            old
            for old in unmatched
            if (old.id == entry.id if entry.id else normalise(old.text) == normalise(entry.text))
        ]
        old = next((old for old in same if old.section == entry.section), same[0] if same else None)
        if old:
            unmatched.remove(old)
        if not old or entry[:6] != old._replace(id=entry.id)[:6]:
            _add_edit(edits, name, entry, old, state)
    headings = {section.key: section.line for section in edited.sections}
    kept = {item for entry in edited.entries if (item := state.with_id(entry.id) or state.open_with_text(entry.text))}
    for old in unmatched:
        item = state.with_id(old.id)
        if item and not item.closed and item not in kept and (old.listed in headings or name == STATE_FILE):
            problem = f'"{clip(item.text, 80)}" was deleted from the text, but the item stays'
            fix = f"To give it up: git quaderno handover --drop {item.id}"
            edits.notices.append(Finding(name, headings.get(old.listed, 0) + 1, "still-open", problem, fix, "warning"))
    return edits


def _added_text(original: Handover, edited: Handover) -> list[tuple[str, str]]:
    """Whatever was typed that is not an item, by heading. The next rendering would not have it."""
    known = {line.strip() for section in original.sections for line in section.text.split("\n")}
    added = [(section, section.text.split("\n")) for section in edited.sections if section.key != "files"]
    texts = [(section, "\n".join(line for line in lines if line.strip() not in known)) for section, lines in added]
    texts += [
        (section, "\n".join(f"- {entry.in_full}" for entry in edited.under(section.key)))
        for section in edited.sections
        if section.key in ("next_steps", "problems", "risks")
    ]
    return [(f"From the state file: {section.heading or 'introduction'}", text) for section, text in texts if text]


def _add_edit(edits: Edits, name: str, entry: Entry, old: Entry | None, state: State) -> None:
    """Only what the editor changed is taken from the text: the rest of it may be out of date."""
    item = state.with_id(old.id if old else entry.id) or state.open_with_text(entry.text)
    is_closing = entry.section in CLOSING_SECTIONS
    if item and item.closed and not is_closing and old and old.section in CLOSING_SECTIONS:
        item, entry, old = state.open_with_text(entry.text), entry._replace(id=""), None  # reopened: a new item
    if item and item.closed:
        if not is_closing:
            problem = f'"{clip(item.text, 80)}" has been {item.closed} since, so the edit changes nothing'
            fix = "To reopen it, write it without its id."
            edits.notices.append(Finding(name, entry.line + 1, "closed", problem, fix, "warning"))
        return
    if item and old:
        entry = entry._replace(
            section=item.kind if entry.section == old.section else entry.section,
            text=item.text if entry.text == old.text else entry.text,
            details={key: value for key, value in entry.details.items() if old.details.get(key) != value},
            paths=() if entry.paths == old.paths else entry.paths,
            replaces=tuple(earlier for earlier in entry.replaces if earlier not in old.replaces),
        )
    if item:
        replaced = {name for earlier in item.replaces for name in (*earlier.ids, normalise(earlier.text))}
        is_held = (entry.section, entry.text) == (
            item.kind,
            item.text,
        ) and entry.details.items() <= item.details.items()
        replaces_more = any((earlier.id or normalise(earlier.text)) not in replaced for earlier in entry.replaces)
        if is_held and entry.paths in ((), item.paths) and not replaces_more:
            return
        entry = entry._replace(id=item.id)
    elif is_closing and any(normalise(done.text) == normalise(entry.text) for done in state.items if done.closed):
        return
    needed = {"decisions": "why", "blocked": "on"}.get(entry.section, "")
    if needed and needed not in entry.details and not (item and needed in item.details):
        fix = f"Add an indented `- {label_of(needed)}: …` line below it."
        raise UnreadableError(
            name, entry.line + 1, f"missing-{needed}", f'"{clip(entry.text, 60)}" has no {label_of(needed)}', fix
        )
    edits.entries.append(entry)
