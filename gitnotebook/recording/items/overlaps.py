"""Make the notices that point an author to existing records which may overlap with what they have just recorded.

A rival is an open decision or constraint that shares its subject's words with a new one. Only the author can judge
whether the two agree, so these are notices and nothing is refused. `Elsewhere` reads the records of other branches,
worktrees and notebooks. A claim is a worktree's mark on an item that it is working on.
"""

import shlex
from collections.abc import Iterator, Sequence
from itertools import islice

from gitnotebook.model.item import StateItem
from gitnotebook.model.note import Note, Notes
from gitnotebook.model.references import item_tag
from gitnotebook.model.state import ProjectState
from gitnotebook.model.vocabulary import noun_of
from gitnotebook.places.claims import Claims
from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.places.remarks import origin_text
from gitnotebook.search.similarity import is_similar, shared_subject
from gitnotebook.text import clip, normalise

# The flag that records each kind of rule. Only these kinds have rivals.
_FLAGS = {"decisions": "--decide", "constraints": "--constraint"}
# This many existing records are named for each new one.
_MOST_NAMED = 2
# A writer compares this many new items with this many standing ones, so that a large update stays quick.
_MOST_NEW, _MOST_STANDING = 5, 500


def notices_of_near_notes(notes: Notes, added: Note, replaced: Note | None) -> Iterator[str]:
    """Yield a notice for each of the newest few active notes whose rule is worded like the added one's."""
    similar = (note for note in reversed(notes.active) if note != replaced and is_similar(note.rule, added.rule))
    for old in islice(similar, _MOST_NAMED):
        yield f"Note {notes.label(old)} is alike in words, and still stands: {clip(old.rule, 200)}"


def _replacing_command(new: StateItem, old: StateItem) -> str:
    words = ["git", "quaderno", "handover", _FLAGS[new.kind], new.text]
    for path in new.paths:
        words += ["--path", path]
    return shlex.join([*words, "--replaces", old.id])


def notices_of_rivals(changed: Sequence[StateItem], before: ProjectState, after: ProjectState) -> Iterator[str]:
    """Yield notices of the open decisions, or constraints, that are on the same subject as a new one."""
    new_rules = (item for item in changed if not item.replaces and _is_new_rule(item, before))
    for new in islice(new_rules, _MOST_NEW):
        rivals = (old for old in _on_same_subject(new, before) if _still_stands(old, after))
        for old in islice(rivals, _MOST_NAMED):
            opening = f"The {noun_of(old.kind)} {item_tag(old.id)} still stands, and may be on the same subject"
            yield f"{opening}: {clip(old.text, 200)}\n  If the new one replaces it: {_replacing_command(new, old)}"


def _is_new_rule(item: StateItem, before: ProjectState) -> bool:
    return item.status in _FLAGS and not before.with_id(item.id)


def _on_same_subject(new: StateItem, state: ProjectState) -> list[StateItem]:
    """List the open items of the same kind that share their subject with a new one, the closest first."""
    scores = {}
    for old in islice(state.newest_first(new.kind), _MOST_STANDING):
        # Rules for different files cannot contradict each other.
        is_for_other_files = old.paths and new.paths and set(old.paths).isdisjoint(new.paths)
        if not is_for_other_files and (score := shared_subject(old.text, new.text)):
            scores[old] = score
    return sorted(scores, key=lambda old: -scores[old])


def _still_stands(item: StateItem, state: ProjectState) -> bool:
    current = state.with_id(item.id)
    return current is not None and current.is_open


def notices_of_rivals_elsewhere(changed: Sequence[StateItem], elsewhere: Elsewhere) -> Iterator[str]:
    """Yield notices of what another branch or notebook has decided on the same subject, before the two are merged."""
    new_rules = [item for item in changed if _is_new_rule(item, elsewhere.store.state)]
    if not new_rules:
        return
    outside_items = elsewhere.records.items[:_MOST_STANDING]
    for new in new_rules[:_MOST_NEW]:
        named = 0
        for other in outside_items:
            is_another_rule = other.kind == new.kind and normalise(other.text) != normalise(new.text)
            if is_another_rule and shared_subject(other.text, new.text):
                where = origin_text(other.place, other.is_on_branch)
                opening = f"The {noun_of(other.kind)} {item_tag(other.id)} ({where})"
                yield f"{opening} may be on the same subject: {clip(other.text, 200)}"
                named += 1
                if named == _MOST_NAMED:
                    break


def notices_of_notes_on_branches(elsewhere: Elsewhere, added: Note) -> Iterator[str]:
    """Yield a notice for each of a few notes on other branches whose rule is worded like the added one's."""
    outside_notes = elsewhere.records.notes
    similar = (other for other in outside_notes if other.is_on_branch and is_similar(other.note.rule, added.rule))
    for other in islice(similar, _MOST_NAMED):
        opening = f"Note {other.label} on {other.place} is alike in words, and comes here when that is merged"
        yield f"{opening}: {clip(other.note.rule, 200)}"


def notices_of_claims(changed: Sequence[StateItem], elsewhere: Elsewhere) -> Iterator[str]:
    """Yield a notice for each item that was just closed, though another worktree or session has claimed it."""
    closed = [item for item in changed if item.closed]
    claims = Claims(elsewhere).standing() if closed else {}
    for item in closed:
        if (claim := claims.get(item.id)) and not claim.is_ours:
            yield f"{item_tag(item.id)} was claimed by {claim.whose}, which may still be at work on it."
