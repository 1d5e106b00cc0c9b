"""Turning what the author typed into entries with ids, against the present state."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from gitnotebook.errors import UnreadableError, UsageError
from gitnotebook.notebook.handover import Entry, Reference
from gitnotebook.notebook.ids import random_id
from gitnotebook.notebook.item import Item
from gitnotebook.notebook.store import Store
from gitnotebook.notebook.vocabulary import CLOSING_SECTIONS, ITEM_SECTIONS, label_of
from gitnotebook.text import clip, normalise

_TAKE_AN_ID = ("completed", "dropped", "pending", "blocked")
_REQUIRED_DETAILS = {
    "decisions": ("why", "the decision has no reason", "Add --why 'WHY' after it."),
    "blocked": ("on", "the item does not say what blocks it", "Add --on 'WHAT' after it."),
}


def _listed(items: Sequence[Item]) -> str:
    return "".join(f"\n  {item.id}  {clip(item.text, 100)}" for item in items[:8])


def _resembles(typed: str, known: str) -> bool:
    ours, theirs = (re.findall(r"\w+", normalise(text)) for text in (typed, known))
    if not ours or not theirs:
        return False
    numbers = [{word for word in words if word.isdigit()} for words in (ours, theirs)]
    if all(numbers) and numbers[0] != numbers[1]:
        return False  # "step 1" and "step 2" are alike, and never the same
    shorter, longer = sorted((set(ours), set(theirs)), key=len)
    if shorter <= longer and (len(shorter) >= 2 or len(longer) <= 3):
        return True
    likeness = SequenceMatcher(None, " ".join(ours)[:300], " ".join(theirs)[:300])
    return likeness.quick_ratio() >= 0.8 and likeness.ratio() >= 0.8


class Resolver:
    """`entries` is what the draft should hold: its own entries at first, and each new one merged in by `add`."""

    def __init__(self, store: Store, own: Sequence[Entry], as_text: bool, origin: str) -> None:
        self._store = store
        self._origin = origin
        self._state = store.state
        self._as_text = as_text
        self._closed_now: set[Item] = set()
        self.entries = list(own)
        self.notices: list[str] = []

    def add_all(self, given: Sequence[Entry]) -> None:
        reopened = {normalise(entry.text) for entry in given if entry.section not in CLOSING_SECTIONS}
        for entry in sorted(given, key=lambda entry: entry.section not in CLOSING_SECTIONS):
            if entry.section not in ITEM_SECTIONS:
                self._put(self._with_note_reference(entry._replace(id="")), self._own_with_text(entry))
            elif entry.section in CLOSING_SECTIONS:
                self._close(entry, normalise(entry.text) in reopened)
            else:
                self._open(entry)

    def _own_with_text(self, entry: Entry) -> Entry | None:
        wanted = entry.section, normalise(entry.text)
        return next((own for own in reversed(self.entries) if (own.section, normalise(own.text)) == wanted), None)

    def _own_mention(self, item: Item) -> Entry | None:
        return next((own for own in self.entries if own.id in item.ids), None)

    def _put(self, entry: Entry, own: Entry | None) -> None:
        if own is None:
            self.entries.append(entry._replace(listed=entry.section, line=0, end=0))
            return
        stale = () if entry.section == "blocked" else ("on",)
        details = {key: value for key, value in own.details.items() if key not in stale} | entry.details
        replaces = tuple({old.id: old for old in (*own.replaces, *entry.replaces)}.values())
        merged = own._replace(text=entry.text, details=details, paths=entry.paths or own.paths, replaces=replaces)
        if entry.section != own.section:
            merged = merged._replace(section=entry.section, listed=entry.section, line=0, end=0)
        self.entries[self.entries.index(own)] = merged

    def _close(self, entry: Entry, is_reopened: bool) -> None:
        item = self._named(entry.id, entry.text, takes_id=True)
        if self._own_with_text(entry) and (item is None or is_reopened):
            return  # a repeated call
        if item and item.closed:
            self.notices.append(f"[q:{item.id}] was already {item.closed}: {item.text}")
        elif item:
            self._closed_now.add(item)
            self._put(entry._replace(id=item.id, text=item.text), self._own_mention(item))
        else:
            self._refuse_lookalike(entry.text, entry.id)
            if entry.section == "dropped" or re.fullmatch(r"(?=.*\d)[0-9a-z]{4,7}", entry.text):
                self._note_no_match(entry.text)
            self._put(entry._replace(id=entry.id or random_id()), None)

    def _open(self, entry: Entry) -> None:
        twin = self._own_with_text(entry)
        replaces = tuple(self._replaced(old, twin) for old in entry.replaces)
        item = self._named(entry.id, entry.text, takes_id=entry.section in _TAKE_AN_ID)
        is_by_text = item is not None and not entry.id and normalise(item.text) == normalise(entry.text)
        if item and (item.closed or item in self._closed_now):
            if not is_by_text:
                fix = "Closing is final for an id. To reopen it, give its text, which makes a new item."
                raise UsageError(f"[q:{item.id}] is closed: {item.text}", fix)
            item = None
        if item:
            entry = entry._replace(id=item.id, text=entry.text if entry.id else item.text)
            twin = self._own_mention(item)
        else:
            twin = twin if twin and self._state.with_id(twin.id) is None else None
            if entry.section == "blocked" and not twin:
                self._refuse_lookalike(entry.text, entry.id)
            entry = entry._replace(id=entry.id or random_id())
        key, problem, fix = _REQUIRED_DETAILS.get(entry.section, ("", "", ""))
        if key and key not in entry.details:
            if (not item or key not in item.details) and entry.end:
                by_hand = f"Add an indented `- {label_of(key)}: …` line below it."
                raise UnreadableError(self._origin, entry.line + 1, f"missing-{key}", problem, by_hand)
            if not item or key not in item.details:
                raise UsageError(f"{problem}: {clip(entry.text, 100)}", fix)
            entry = entry._replace(details={**entry.details, key: item.details[key]})
        self._put(entry._replace(replaces=replaces), twin)

    def _replaced(self, old: Reference, twin: Entry | None) -> Reference:
        for earlier in twin.replaces if twin else ():
            if normalise(earlier.text) == normalise(old.text) and not old.id:
                return earlier  # a repeated call
        item = self._named(old.id, old.text, takes_id=True)
        if item is None:
            self._refuse_lookalike(old.text, old.id)
            self._note_no_match(old.text)
            return Reference(old.id or random_id(), old.text)
        self._closed_now.add(item)
        return Reference(item.id, item.text)

    def _named(self, item_id: str, argument: str, takes_id: bool) -> Item | None:
        """The item that an explicit id, an id given as the argument, or the argument's text names."""
        if item_id:
            known = self._state.with_id(item_id)
            return known or (self._state.open_with_text(argument) if argument else self._with_prefix(item_id, True))
        marked = re.fullmatch(r"\[?q:\s*(\S*?)\]?", argument)
        if takes_id and not self._as_text and (marked or re.fullmatch(r"[0-9a-z]{4,8}", argument)):
            must_be_id = bool(marked) or (len(argument) == 8 and not argument.isalpha())
            if item := self._with_prefix(marked[1] if marked else argument, must_be_id):
                return item
        return self._state.open_with_text(argument)

    def _with_prefix(self, prefix: str, must_exist: bool) -> Item | None:
        items = self._state.starting_with(prefix.lower()) if prefix else []
        if len(items) > 1:
            raise UsageError(f"more than one id starts with {prefix}", f"Name one of these:{_listed(items)}")
        if must_exist and not items:
            waiting = [*self._state.section("pending"), *self._state.section("blocked")]
            choices = f" Open items:{_listed(waiting)}" if waiting else ""
            fix = f"See them all with `git quaderno state`, or add --new to record it as text.{choices}"
            raise UsageError(f"no item has the id {prefix}", fix)
        return items[0] if items else None

    def _refuse_lookalike(self, text: str, item_id: str) -> None:
        if self._as_text or item_id:
            return
        candidates = [item for item in self._state.open_items if item not in self._closed_now]
        if alike := [item for item in candidates if _resembles(text, item.text)]:
            fix = f"Give its id, or add --new to record a separate item:{_listed(alike)}"
            raise UsageError(f'"{clip(text, 100)}" only resembles an open item', fix)

    def _note_no_match(self, text: str) -> None:
        if not self._as_text:
            self.notices.append(
                f'"{clip(text, 100)}" names no open item, so it is recorded as text and closes nothing.'
            )

    def _with_note_reference(self, entry: Entry) -> Entry:
        if "repeats" not in entry.details:
            return entry
        note = self._store.notes.find(entry.details["repeats"])
        return entry._replace(details={**entry.details, "repeats": f"#{note.id}"})
