"""Convert notes, items, problems, handovers, passages of the manual and commits into `Record`s, for search and recall.

"Outside" and "elsewhere" refer to the other places: other branches and worktrees, and the private and personal
notebooks. A rule is a constraint or a decision.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gitnotebook.credentials import masked
from gitnotebook.git.messages import without_trailers
from gitnotebook.history.reverts import Revert
from gitnotebook.local.disk import modified_at
from gitnotebook.local.notebooks import PRIVATE
from gitnotebook.model.handover import Entry, Handover, short_id
from gitnotebook.model.item import StateItem
from gitnotebook.model.layout import HANDOVER_TRAILER, MANUAL
from gitnotebook.model.note import CUES, TRIGGERS, Note, Notes
from gitnotebook.model.session import Session
from gitnotebook.model.vocabulary import RULE_SECTIONS, label_of
from gitnotebook.places.elsewhere import Elsewhere, later_changes
from gitnotebook.places.outside_records import OutsideItem, OutsideNote, read_places
from gitnotebook.places.remarks import replacement_text
from gitnotebook.recall.record import Record
from gitnotebook.store.later_changes import PastCommit
from gitnotebook.store.staleness import Staleness
from gitnotebook.store.store import Store
from gitnotebook.text import clip, one_line, sentence

# These are the kinds of record that `search` takes.
KINDS = ("note", "decision", "item", "handover", "manual", "commit", "transcript")
# Past sessions are ranked apart from these kinds, and the panel leaves them out.
DEFAULT_KINDS = tuple(kind for kind in KINDS if kind != "transcript")


def _trigger_words(note: Note) -> str:
    """Return a note's trigger patterns as text to search, without their escapes."""
    patterns = []
    for name in TRIGGERS:
        for pattern in note.trigger(name):
            # An escape such as `\b` would run into the word beside it.
            patterns.append(re.sub(r"\\[A-Za-z]", " ", pattern))
    return "\n".join(patterns).replace("\\", "")


def note_record(notes: Notes, note: Note) -> Record:
    from gitnotebook.format.dates import parse_time

    created, _ = parse_time(note.field("created")) or (0, False)
    body, status = note.episode, ""
    if note.is_retired:
        body += f"\nRetired: {note.field('why')}"
        status = "retired"
    return Record(
        kind="note",
        id=note.id,
        reference=notes.reference(note),
        title=note.rule,
        body=body,
        time=created,
        status=status,
        file=note.path,
        paths=note.scope.written,
        cues=tuple(note.trigger(CUES)),
        trigger_words=_trigger_words(note),
    )


def details_text(details: Mapping[str, str]) -> str:
    return "\n".join(f"{label_of(key)}: {value}" for key, value in details.items())


def item_record(kind: str, item: StateItem) -> Record:
    details = details_text(item.details)
    if item.dropped_why:
        details = f"{details}\nDropped because: {item.dropped_why}".strip()
    status = item.closed if kind == "decision" else item.status
    handovers = tuple(mention.handover for mention in item.mentions)
    return Record(
        kind=kind,
        id=item.id,
        reference=item.id,
        title=item.text,
        body=details,
        time=item.since,
        status=status,
        paths=item.paths,
        handovers=handovers,
    )


def _problem_record(problem: Entry, handover: str, time: int) -> Record:
    body = details_text(problem.details)
    repeated_note = problem.details.get("repeats", "").lstrip("#")
    return Record(
        kind="problem",
        id=problem.problem_id,
        reference=short_id(handover),
        title=problem.text,
        body=body,
        time=time,
        repeats=repeated_note,
    )


def problem_records(file: Handover) -> list[Record]:
    return [_problem_record(problem, file.id, file.written) for problem in file.under("problems")]


def revert_record(revert: Revert) -> Record:
    """Return a revert as a problem record. Its reason goes in the title, because a list shows only titles."""
    title = f"{revert.label}: {sentence(clip(revert.tried, 100))} {revert.why}"
    return Record(kind="problem", id=revert.key, reference=revert.short, title=title, body="", time=revert.time)


def handover_record(file: Handover) -> Record:
    """Make a handover's record. Its items are left out, because they are records of their own."""
    title = file.title or file.summary.partition("\n\n")[0] or file.id
    parts = [
        file.summary.removeprefix(title).strip(),
        *(f"Next: {step}" for step in file.next_steps),
        *(f"Problem: {entry.with_details}" for entry in file.under("problems")),
        *(f"Risk: {entry.in_full}" for entry in file.under("risks")),
        *(f"{section.heading}\n{section.text}".strip() for section in Session([file]).other_text),
    ]
    body = "\n".join(part for part in parts if part)
    return Record(
        kind="handover",
        id=file.id,
        reference=short_id(file.id),
        title=one_line(title),
        body=body,
        time=file.written,
        handovers=(file.id,),
    )


def manual_records(passages: Iterable[str]) -> Iterator[Record]:
    """Yield a record for each passage of the manual. The text is its title, and the headings above it are its body."""
    for passage in passages:
        lines = passage.split("\n")
        start = next((index for index, line in enumerate(lines) if not line.startswith("#")), 0)
        headings = "\n".join(lines[:start]).strip("# ")
        text = one_line("\n".join(lines[start:])).removeprefix("- ")
        yield Record(kind="manual", id="manual", reference="manual", title=text, body=headings, time=0, file=MANUAL)


def outside_note_record(outside: OutsideNote) -> Record:
    record = note_record(Notes([outside.note]), outside.note)
    return record._replace(reference=outside.reference, place=outside.place, is_on_branch=outside.is_on_branch)


def outside_item_record(kind: str, item: OutsideItem) -> Record:
    body = "\n".join(part for part in (replacement_text(item), details_text(item.details)) if part)
    status = "" if item.kind in RULE_SECTIONS else item.kind
    return Record(
        kind=kind,
        id=item.id,
        reference=item.id,
        title=item.text,
        body=body,
        time=item.since,
        status=status,
        paths=tuple(item.paths),
        place=item.place,
        is_on_branch=item.is_on_branch,
    )


def changed_rules(elsewhere: Elsewhere, staleness: Staleness) -> dict[str, list[PastCommit]]:
    """Map the id of each rule, here or elsewhere, to the commits that changed its files later with no handover."""
    store = elsewhere.store

    def list_rules() -> list[tuple[str, Sequence[str], int, str]]:
        rules = store.state.rules_with_paths()
        return [(item.id, item.paths, item.last_mentioned, item.mentions[-1].handover) for item in rules]

    rules = store.handover_log.remember("rules with paths", inputs=(), compute=list_rules)
    changes = {item_id: staleness.changes_since(paths, time, handover) for item_id, paths, time, handover in rules}
    changes |= {item.id: later_changes(item, staleness) for item in elsewhere.records.items}
    return {item_id: commits for item_id, commits in changes.items() if commits}


def lessons_elsewhere(elsewhere: Elsewhere) -> Iterator[Record]:
    """Yield the other places' notes, items and problems."""
    yield from map(outside_note_record, elsewhere.records.notes)
    yield from (outside_item_record(item.kind, item) for item in elsewhere.records.items)
    for place, is_on_branch, handover, time, problem in elsewhere.records.problems:
        yield _problem_record(problem, handover, time)._replace(place=place, is_on_branch=is_on_branch)


def _search_kind(kind: str) -> str:
    """Return which of `KINDS` a note or an item is searched under."""
    return {"note": "note", "decisions": "decision"}.get(kind, "item")


def searchable_item(item: StateItem) -> Record:
    return item_record(_search_kind(item.kind), item)


def searchable_elsewhere(elsewhere: Elsewhere) -> Iterator[Record]:
    """Yield the other places' records, under the kinds that `search` takes."""
    for record in lessons_elsewhere(elsewhere):
        if record.kind != "problem":
            yield record._replace(kind=_search_kind(record.kind))
    branches = [place for place in elsewhere.places if place.is_branch]
    for contents in read_places(elsewhere.store, branches):
        for file in contents.handovers:
            yield handover_record(file)._replace(place=contents.place.name, is_on_branch=True)
    yield from _private_history(elsewhere)
    for unshared in elsewhere.unshared:
        name, written = f"{unshared.name}:manual", modified_at(unshared.source.location(MANUAL))
        for record in manual_records(elsewhere.manual(unshared)):
            yield record._replace(id=name, reference=name, place=unshared.name, time=int(written))


def _private_history(elsewhere: Elsewhere) -> Iterator[Record]:
    """Yield the handovers and the closed items of a private notebook that stands beside a shared one."""
    if private := elsewhere.private:
        for item in private.store.state.items:
            if item.closed and private.is_only_here(item):
                yield searchable_item(item)._replace(place=PRIVATE)
        for file in private.store.handovers:
            yield handover_record(file)._replace(place=PRIVATE)


def commit_record(commit: str, time: int, message: str) -> Record:
    subject, _, body = masked(without_trailers(message, HANDOVER_TRAILER)).strip().partition("\n")
    return Record(kind="commit", id=commit, reference=commit[:10], title=subject, body=body.strip(), time=time)


def notebook_records(store: Store) -> Iterator[Record]:
    """Yield all that `search` can find in a notebook's own files."""
    yield from (note_record(store.notes, note) for note in store.notes)
    yield from map(searchable_item, store.state.items)
    yield from map(handover_record, store.handovers)
    yield from manual_records(store.manual)
