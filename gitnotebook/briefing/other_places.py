"""Write the briefing's sections on other worktrees, other branches, and the private and personal notebooks.

`places/` reads their records. A record "binds" if it must be obeyed whatever the task, as a constraint must. A record
is "near" if it is ranked as relevant to the task or the next steps. The "lead" is the handover with those steps.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gitnotebook import system
from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import FULL_COMMAND, Line, Omission, Part, Rank, quoted
from gitnotebook.briefing.items import ITEM_LABELS, LONGEST_USERS_RULE, STATE_ITEM, item_mark, item_sentences
from gitnotebook.local.notebooks import PERSONAL, PRIVATE
from gitnotebook.model.item import is_by_user
from gitnotebook.model.steps import is_finished
from gitnotebook.model.vocabulary import says_nothing
from gitnotebook.places.elsewhere import later_changes
from gitnotebook.places.outside_records import OutsideItem, OutsideNote
from gitnotebook.places.remarks import paths_suffix, replacement_text
from gitnotebook.store.later_changes import changes_in_words
from gitnotebook.text import ago, clip, inert_line, sentence, size

if TYPE_CHECKING:
    from gitnotebook.places.neighbours import Neighbour
    from gitnotebook.places.private_notebook import PrivateNotebook

# These parts never take more bytes than this, however much room is left, so that the project's own records lead.
_ROOM_FOR_BRANCHES = 2000
_ROOM_FOR_PRIVATE = 3000
_ROOM_FOR_PERSONAL = 900
_LINE_BYTES = 350
# A record's label and details add about this much to its text.
_LABEL_BYTES = 60


def _neighbour_text(facts: Facts, neighbour: "Neighbour") -> str:
    """Describe another worktree in a line: where it is, what blocks it, what it left unrecorded, and its next step."""
    sibling = neighbour.sibling
    where = min(sibling.root, system.relative_path(sibling.root, facts.repository.start_folder), key=len)
    when = f"active {ago(facts.now - (neighbour.heard or neighbour.last_active))}"
    parts = [f"{where} on {clip(sibling.branch, 80) or 'a detached HEAD'}, {when}."]
    blocked = [item for item in facts.elsewhere.records.blocked if item.place == sibling.name]
    if blocked:
        cause = clip(blocked[0].details.get("on", ""), 80)
        parts.append(f"Blocked there: {sentence(clip(blocked[0].text, 80))} On: {sentence(cause)}")
    if neighbour.unrecorded:
        how = {
            "working": "At work, or has just died,",
            "silent": "Its session has gone silent, and may have died,",
            "ended": "Its session ended",
        }[neighbour.session]
        parts.append(f"{how} with unrecorded work: {clip(', '.join(neighbour.unrecorded), 100)}.")
    if neighbour.next_steps and is_finished(neighbour.next_steps):
        parts.append("Its work is finished.")
    elif neighbour.next_steps:
        parts.append(f"Next there: {clip(neighbour.next_steps[0], 140)}")
    return inert_line(" ".join(parts))


def worktrees(facts: Facts) -> Part:
    lines = []
    for neighbour in facts.neighbours:
        rank = Rank.IMPORTANT if neighbour.has_died else Rank.USUAL
        lines.append(Line(_neighbour_text(facts, neighbour), Omission("worktree"), rank, limit=500))
    return Part("OTHER WORKTREES (their work, not yours)", lines, floor=900, priority=12)


def _item_line(facts: Facts, item: OutsideItem, omission: Omission) -> Line:
    """Return an item's line.

    A branch's constraint that the user gave is vital, and any other item that binds is important.
    """
    opening = f"On {clip(item.place, 80)}: " if item.is_on_branch else ""
    text = f"{opening}{ITEM_LABELS[item.kind]} {item_mark(facts, item)} "
    changed = changes_in_words(later_changes(item, facts.staleness))
    if item.replaces or item.rivals:  # What it replaces comes before the details, which may be cut.
        text += f"{sentence(clip(item.text, 200))} {replacement_text(item)} "
        text += item_sentences(text="", details=item.details, paths=item.paths, changed=changed)
    else:
        text += item_sentences(item.text, item.details, item.paths, changed)
    if item.is_on_branch and item.kind == "constraints" and is_by_user(item.details):
        return Line(inert_line(text.rstrip()), omission, Rank.VITAL, limit=LONGEST_USERS_RULE, key=item.id)
    if item.binds:
        return Line(inert_line(text.rstrip()), omission, Rank.IMPORTANT, limit=2 * _LINE_BYTES, key=item.id)
    return Line(inert_line(text), omission, Rank.USUAL, limit=_LINE_BYTES + size(changed), key=item.id)


def _note_line(outside: OutsideNote, omission: Omission) -> Line:
    opening = f"On {clip(outside.place, 80)}: Note " if outside.is_on_branch else "Note "
    rank = Rank.IMPORTANT if outside.binds else Rank.USUAL
    text = f"{opening}{outside.label} {outside.note.rule}{paths_suffix(outside.note.scope.written)}"
    return Line(inert_line(text), omission, rank, limit=_LINE_BYTES, key=outside.id)


def _cost(line: Line) -> int:
    """Return the bytes that a line takes once it is shortened, with its line break."""
    return min(size(line.text), line.limit) + 1


def _record_lines(
    facts: Facts, items: Sequence[OutsideItem], notes: Sequence[OutsideNote], omission: Omission, room: int
) -> Iterator[Line]:
    """Yield a line for each record: first those that bind, then those near the work, and then the rest."""
    texts = [*(item.text for item in items), *(outside.note.rule for outside in notes)]
    # Ranking takes time, so it is done only for a task, or where not all of them fit.
    needs_ranking = texts and (facts.task or sum(len(text) + _LABEL_BYTES for text in texts) > room)
    near = set(facts.near_keys) if needs_ranking else set()
    if any(outside.note.paths for outside in notes):
        near.update(facts.keys_matching_paths)
    records: list[OutsideItem | OutsideNote] = [*items, *notes]
    for record in sorted(records, key=lambda record: (not record.binds, record.id not in near)):
        if isinstance(record, OutsideItem):
            yield _item_line(facts, record, STATE_ITEM if record.place == PRIVATE else omission)
            continue
        # A personal note about some files is only for the projects that have them.
        is_for_other_projects = record.place == PERSONAL and record.note.scope and record.id not in near
        if record.binds or not is_for_other_projects:
            yield _note_line(record, omission)


def _lines_that_fit(facts: Facts, lines: Iterable[Line], room: int) -> Iterator[Line]:
    """Yield the lines that fit in `room` bytes. The user's own rules, which are vital, come even if they do not."""
    for line in lines:
        room -= _cost(line)
        if room >= 0 or facts.budget is None or line.rank == Rank.VITAL:
            yield line


def on_other_branches(facts: Facts) -> Part:
    """Return FROM OTHER BRANCHES: the rules and notes that only unmerged branches have."""
    records, omission = facts.elsewhere.records, Omission("unmerged record", FULL_COMMAND)
    items = facts.elsewhere.rules_on_branches
    notes = [outside for outside in records.notes if outside.is_on_branch]
    items = [item for item in items if not facts.folder or facts.staleness.applies_in(item.paths, facts.folder)]
    lines = list(
        _lines_that_fit(facts, _record_lines(facts, items, notes, omission, _ROOM_FOR_BRANCHES), _ROOM_FOR_BRANCHES)
    )
    heading = "FROM OTHER BRANCHES (not merged here yet: heed these, and do not record them again)"
    return Part(heading, lines, floor=1200, priority=11, unlisted=[(omission, len(items) + len(notes) - len(lines))])


def _private_steps(facts: Facts, notebook: "PrivateNotebook") -> Iterator[Line]:
    """Yield the private notebook's next steps. The first says when they were written."""
    for number, step in enumerate(notebook.next_steps, start=1):
        assert notebook.lead
        when = f" (written {ago(facts.now - notebook.lead.written)})" if number == 1 else ""
        yield Line(inert_line(f"Next step {number}{when}: {step}"), STATE_ITEM, Rank.IMPORTANT, limit=_LINE_BYTES)


def _private_remarks(notebook: "PrivateNotebook") -> Iterator[Line]:
    """Yield the problems, risks and other text of the private notebook's last sessions, newest first."""
    lately = notebook.last_sessions
    texts = [inert_line(f"Problem: {entry.with_details}") for entry in reversed(lately.under("problems"))]
    for risk in reversed(lately.under("risks")):
        if not says_nothing(risk.text):
            texts.append(inert_line(f"Risk: {risk.in_full}"))
    for section in reversed(lately.other_text):
        texts.append(quoted(f"{section.heading or 'Note'}:\n{section.text}"))
    for text in texts:
        yield Line(text, STATE_ITEM, Rank.DETAIL, limit=_LINE_BYTES)


def _unshared_notebook(facts: Facts, name: str, heading: str, room: int) -> Part:
    """Return the section for the private or the personal notebook: its manual, and then its records."""
    place = next((place for place in facts.elsewhere.unshared if place.name == name and place.files), None)
    if place is None:
        return Part(heading, [], floor=0, priority=15)
    passage_omission = Omission(f"{name} passage", f"git quaderno show {name}:manual")
    record_omission = Omission(f"{name} record", f"git quaderno note list --{name}")
    passages = [Line(quoted(text), passage_omission, limit=_LINE_BYTES) for text in facts.elsewhere.manual(place)]
    records = facts.elsewhere.records
    items = [item for item in records.items if item.place == name and not item.is_on_branch]
    notes = [outside for outside in records.notes if outside.place == name and not outside.is_on_branch]
    record_lines = list(_record_lines(facts, items, notes, record_omission, room // 2))
    if name == PRIVATE and (notebook := facts.elsewhere.private):
        record_lines = [*_private_steps(facts, notebook), *record_lines, *_private_remarks(notebook)]
        if items or notebook.next_steps:
            heading = heading.removesuffix(")") + "; end these with `git quaderno handover --private`)"
    # The manual and the records each have half of the room, and whatever the other leaves.
    shown_passages = list(_lines_that_fit(facts, passages, max(room // 2, room - sum(map(_cost, record_lines)))))
    shown_records = list(_lines_that_fit(facts, record_lines, room - sum(map(_cost, shown_passages))))
    left_out = Counter(line.omission or record_omission for line in record_lines[len(shown_records) :])
    unlisted = [(passage_omission, len(passages) - len(shown_passages)), *left_out.items()]
    return Part(heading, [*shown_passages, *shown_records], floor=room // 2, priority=15, unlisted=unlisted)


def private(facts: Facts) -> Part:
    return _unshared_notebook(facts, PRIVATE, "PRIVATE (this clone's alone: keep it out of commits)", _ROOM_FOR_PRIVATE)


def personal(facts: Facts) -> Part:
    heading = "PERSONAL (the user's, for every project: keep it out of commits, and let the project's rules win)"
    return _unshared_notebook(facts, PERSONAL, heading, _ROOM_FOR_PERSONAL)
