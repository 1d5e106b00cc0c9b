"""Write the briefing's FIELD NOTES, which are the project's lessons, and DEAD ENDS, its older problems.

A note is "general" if it names no paths. "The list" is the ranked list of records that a prompt hook gives with a
session's first task. Where that will come, these sections leave most of the notes to it. A "match" is a record as
`recall/` ranked it. It is "sure" if it very likely applies. A note's "cues" are the tasks or symptoms that its author
said should bring it up, and its "episode" is what happened. The "lead" is the handover whose next steps the briefing
gives.
"""

import re
from collections.abc import Iterator

from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import Line, Omission, Part, Rank, quoted
from gitnotebook.briefing.losses import reverts_shown
from gitnotebook.model.note import Note
from gitnotebook.places.remarks import paths_suffix, retired_remark
from gitnotebook.recall.listing import MOST_IN_FULL, command_for_all, matches_that_fit, short_list_bytes
from gitnotebook.recall.record import shortened
from gitnotebook.recall.triggers import Match
from gitnotebook.store.staleness import STALE
from gitnotebook.text import inert_line, normalise, size, utc

# These three are in bytes. The section may claim `_FLOOR`, and gets more if room is left.
_FLOOR = 2500
_LONGEST_RULE = 300
_ROOM_FOR_MARKS = 8


def _rule_text(facts: Facts, note: Note) -> str:
    return f"{facts.store.notes.label(note)} {note.rule}"


def _all_fit(facts: Facts, notes: list[Note]) -> bool:
    """Return True if a line for each of these notes fits the section's own room, so that none need be chosen."""
    sizes = (min(size(_rule_text(facts, note)), _LONGEST_RULE) + 1 for note in notes)
    return facts.budget is None or sum(sizes) <= _FLOOR


def _omission(facts: Facts, noun: str) -> Omission:
    """Return how a left-out record is counted, with the command that lists them all in order of relevance."""
    return Omission(noun, command_for_all(facts.ranking_text))


def _note_line(facts: Facts, note: Note, rank: Rank, omission: Omission) -> Line:
    """Return a note's line, marked if its wording is disputed, another branch has retired it, or it is stale."""
    text = inert_line(_rule_text(facts, note) + paths_suffix(note.scope.written))
    line = Line(text, omission, rank, limit=_LONGEST_RULE, key=note.id)
    if note.wordings:  # Two branches have each reworded its rule.
        edit_command = f"git quaderno note edit {facts.store.notes.reference(note)} --rule 'RULE'"
        return line._replace(text=f"{line.text}. Ask which stands, then: {edit_command}", rank=Rank.VITAL, limit=1000)
    if place := facts.elsewhere.records.retired.get(note.id):
        return line._replace(text=inert_line(f"{line.text} ({retired_remark(place)})"), rank=max(rank, Rank.DOUBTFUL))
    if facts.staleness.is_stale(note.scope):
        return line._replace(text=f"{line.text} ({STALE})", rank=max(rank, Rank.DOUBTFUL))
    return line


def _in_full(facts: Facts, note: Note, line: Line, room: int) -> Line:
    """Return a note's line with its episode, in at most `room` bytes."""
    text = shortened(line.text, note.episode, facts.store.notes.reference(note), room)
    return line._replace(text=text, limit=size(text))


def _with_episode_if_room(facts: Facts, note: Note, line: Line) -> Line:
    """Return a note's line with its episode added beyond the line's limit.

    So the episode is cut unless there is room that nothing else wants.
    """
    episode = re.sub(r"^Filed under: .*", "", note.episode).strip().replace("\n\n", "\n")
    if not episode:
        return line
    # A rule is often the episode's first sentence, perhaps after its headings, and is then not said twice.
    text = f"{line.text}\n{quoted(episode)}"
    parts = note.rule.split(": ")
    for start in reversed(range(len(parts))):
        repeated = ": ".join(parts[start:])
        if normalise(episode.replace("*", "")).startswith(normalise(repeated.replace("*", ""))):
            text = quoted(_rule_text(facts, note).removesuffix(repeated) + episode)
    return line._replace(text=text, limit=min(size(line.text) + _ROOM_FOR_MARKS, _LONGEST_RULE))


def _just_imported(facts: Facts, general: list[Note]) -> list[Note]:
    """Return the notes that were imported since the lead was written, in their file's order.

    Until a session follows an import, there is nothing to rank them by. With a task there is, and the list is empty.
    """
    if facts.task:
        return []
    lead = facts.lead
    since = utc(lead.written) if lead and not lead.field("imported") else ""
    return [note for note in reversed(general) if note.field("imported") and note.field("created") > since]


def _worth_a_line(facts: Facts, matches: list[Match]) -> list[Match]:
    """Choose the matches to name.

    Where a prompt will bring the list, only the sure ones are considered, and those with no cues, which the list cannot
    rank well.
    """
    if not facts.includes_task_list:
        matches = [match for match in matches if match.is_sure or not match.has_cues]
    room = facts.budget or sum(size(match.line) + 1 for match in matches)
    return matches_that_fit(matches, room, short_list_bytes(len(facts.matches)))


def _ranks(facts: Facts, notes: dict[str, Note], matches: list[Match]) -> Iterator[tuple[str, Rank]]:
    """Yield the id and rank of each note that may be shown, in the order of showing.

    A note may come more than once, and then its first place counts.
    """
    general = [note for note in notes.values() if not note.scope]
    for note in notes.values():
        if note.is_always_shown or note.wordings:
            yield note.id, Rank.VITAL
    for match in matches:
        if match.is_sure:
            yield match.key, Rank.IMPORTANT
    if any(note.paths for note in notes.values()):
        for key in facts.keys_matching_paths:
            if key in notes:
                yield key, Rank.USUAL
    imported = _just_imported(facts, general)
    if _all_fit(facts, general):
        for note in (*imported, *general):
            yield note.id, Rank.IMPORTANT
    for note in imported:
        yield note.id, Rank.USUAL
    if matches:
        used = 0
        for match in _worth_a_line(facts, matches):
            used += size(match.line) + 1
            yield match.key, Rank.USUAL if used < _FLOOR else Rank.SPARE
    else:
        for key in notes:
            yield key, Rank.SPARE


def _note_lines(facts: Facts, notes: dict[str, Note], matches: list[Match], omission: Omission) -> list[Line]:
    """Return a line for each note that may be shown, with the stale ones last."""
    lines: dict[str, Line] = {}
    for key, rank in _ranks(facts, notes, matches):
        if key not in lines:
            lines[key] = _note_line(facts, notes[key], rank, omission)
    for note in _just_imported(facts, [note for note in notes.values() if not note.scope]):
        lines[note.id] = _with_episode_if_room(facts, note, lines[note.id])
    if facts.task:
        surest = [match for match in matches if match.is_sure and not notes[match.key].wordings]
        for match in surest[:MOST_IN_FULL]:
            if notes[match.key].episode:
                lines[match.key] = _in_full(facts, notes[match.key], lines[match.key], size(match.text))
    return sorted(lines.values(), key=lambda line: facts.staleness.is_stale(notes[line.key].scope))


def field_notes(facts: Facts) -> Part:
    """Return FIELD NOTES: the active notes that apply in the briefing's folder.

    They are ranked by relevance only if there is a task, or if they do not all fit.
    """
    active = facts.store.notes.active
    notes = {}
    for note in reversed(active):
        if not facts.folder or facts.staleness.applies_in(note.scope.written, facts.folder):
            notes[note.id] = note
    needs_ranking = notes and (facts.task or not _all_fit(facts, list(notes.values())))
    matches = [match for match in facts.matches if match.key in notes] if needs_ranking else []
    omission = _omission(facts, "note")
    shown = _note_lines(facts, notes, matches, omission)
    if not shown:
        shown = [Line("The nearest will come with your first task.")] if notes else []
        return Part(f"FIELD NOTES ({len(active)})", shown, floor=200, priority=12, unlisted=[(omission, len(active))])
    order = ""
    if matches and facts.ranking_text:
        order = ", nearest to the task first" if facts.task else ", nearest to the next step first"
    example = facts.store.notes.reference(notes[shown[0].key])
    heading = (
        f"FIELD NOTES ({{shown}} of {len(active)}{order}; any may bear on what you write: git quaderno show {example})"
    )
    unlisted = [(omission, len(active) - len(shown))]
    return Part(heading, shown, floor=_FLOOR + size(heading) + 2, priority=12, unlisted=unlisted)


def dead_ends(facts: Facts) -> Part:
    """Return DEAD ENDS: the problems that HANDOVER and REVERTS do not show, unless a prompt will bring them."""
    shown_above: set[str] = set()
    for session in facts.sessions:
        shown_above.update(entry.problem_id for entry in session.under("problems"))
    shown_above.update(revert.key for revert in reverts_shown(facts))
    # Ranking takes time, so it is done only if there may be other problems than those.
    has_older = facts.store.handover_log.total > sum(len(session.files) for session in facts.sessions)
    has_others = has_older or any(problem.is_on_branch for problem in facts.elsewhere.records.problems)
    matches = facts.matches if facts.includes_task_list and has_others else []
    problems = [match for match in matches if match.kind == "problem" and match.key not in shown_above]
    omission = _omission(facts, "dead end")
    room = facts.budget or sum(size(match.line) + 1 for match in problems)
    lines = []
    for match in matches_that_fit(problems, room, room):
        rank = Rank.USUAL if match.is_near else Rank.SPARE
        lines.append(Line(match.text or match.line, omission, rank, limit=600, key=match.key))
    unlisted = [(omission, len(problems) - len(lines))]
    return Part("DEAD ENDS (from earlier sessions)", lines, floor=600, priority=13, unlisted=unlisted)
