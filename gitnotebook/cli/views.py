"""Records as text for a person at a terminal."""

from collections.abc import Mapping, Sequence
from textwrap import indent

from gitnotebook.cli.output import say, warn
from gitnotebook.git.objects import Commit
from gitnotebook.history.links import waiver_in
from gitnotebook.history.session_records import SessionRecord
from gitnotebook.history.why import Reasons
from gitnotebook.model.handover import Entry, short_id
from gitnotebook.model.item import Item
from gitnotebook.model.note import TRIGGERS, Note, Notes
from gitnotebook.model.state import COMPLETED_SHOWN, State
from gitnotebook.model.vocabulary import LIST_SECTIONS, STATE_SECTIONS, heading_of, label_of
from gitnotebook.search.lookup import CommitRecord
from gitnotebook.store.staleness import STALE, Staleness
from gitnotebook.store.store import Store
from gitnotebook.text import count, utc

_MINUTE = "%Y-%m-%d %H:%MZ"


def warn_of_unreadable(store: Store) -> None:
    findings = store.ledger.findings()
    if store.unreadable:
        first, *others = store.unreadable
        names = f"{first} and {count(len(others), 'other file')}" if others else first
        warn(f"Left out, as unreadable: {names}. See why: git quaderno check")
    for finding in findings:
        if finding.rule == "changed-pack":
            warn(f"{finding.path}: {finding.problem}, so handovers may be missing. See: git quaderno check")


def _heading(text: str) -> None:
    say()
    say((text, "bold"))


def _say_bullet(record: Item | Entry, with_details: bool = True, is_stale: bool = False) -> None:
    say(f"  - {record.text}", (f" [q:{record.id}]" * bool(record.id), "cyan"), (f" ({STALE})" * is_stale, "yellow"))
    details: Mapping[str, str] = {
        **record.details,
        "replaces": "; ".join(f"{old.text} [q:{old.id}]".strip() for old in record.replaces),
        "paths": ", ".join(record.paths),
    }
    for key, value in details.items():
        if value and with_details:
            say((f"      {label_of(key)}: ", "dim"), value)


def say_state(project: str, state: State, everything: bool, staleness: Staleness) -> None:
    say((f"State of {project}", "bold"))
    for name in STATE_SECTIONS:
        items = state.section(name)
        shown = items[: COMPLETED_SHOWN if name == "completed" and not everything else None]
        _heading(heading_of(name))
        for item in sorted(shown, key=lambda item: staleness.of_written(item.paths)):
            _say_bullet(item, name != "completed", staleness.of_written(item.paths))
        if len(shown) < len(items):
            say((f"  and {len(items) - len(shown)} earlier: git quaderno state --all", "dim"))
        elif not items:
            say(("  none", "dim"))
    for old, rivals in state.disagreements:
        _heading(f'Disagreement: these all replace "{old.text}". Drop or replace all but one.')
        for rival in rivals:
            _say_bullet(rival)


def say_item(item: Item, staleness: Staleness) -> None:
    say(
        (f"{heading_of(item.kind) + ', ' if item.kind else ''}{item.closed or 'open'}", "bold"),
        f" since {utc(item.since, _MINUTE)}",
        f", {'decided' if item.kind == 'decisions' else 'opened'} {utc(item.opened, _MINUTE)}"
        if item.closed and item.opened
        else "",
    )
    _say_bullet(item, is_stale=staleness.of_written(item.paths))
    if item.dropped_why:
        say(("      Dropped because: ", "dim"), item.dropped_why)
    for successor in item.replaced_by:
        say(("      Replaced by: ", "dim"), f"{successor.text} [q:{successor.id}]")
    _heading("History")
    for mention in item.mentions:
        say(f"  {utc(mention.time, _MINUTE)}  ", (short_id(mention.handover), "cyan"), f"  {mention.outcome}")


def say_note_line(notes: Notes, note: Note, staleness: Staleness) -> None:
    mark = " (retired)" if note.is_retired else f" ({STALE})" * staleness.of(note.paths)
    say((notes.label(note), "cyan"), f" {note.rule}", (mark, "dim"))


def say_note(notes: Notes, note: Note, staleness: Staleness) -> None:
    say_note_line(notes, note, staleness)
    fields = {key: note.field(key) for key in ("kind", "created", "retired", "why", "replaced_by")}
    for key, value in {
        **fields,
        **{name: "  ".join(note.trigger(name)) for name in TRIGGERS},
        "file": note.path,
        "amended_in": "  ".join(note.amendments),
    }.items():
        if value:
            say((f"  {key.replace('_', ' ')}: ", "dim"), value)
    if note.episode:
        say("\n", indent(note.episode, "  "))


def say_commits(commits: Sequence[Commit]) -> None:
    for commit in commits:
        say("  ", (commit.short, "yellow"), f" {commit.subject}")


def _say_session_header(record: SessionRecord) -> None:
    newest = record.session.newest
    marks = ["closed"] * newest.flag("closed") + ["not committed"] * (newest.id in record.uncommitted)
    about = ", ".join(filter(None, [*map(newest.field, ("author", "agent", "branch")), *marks]))
    say((short_id(newest.id), "cyan"), (f"  {utc(newest.written, _MINUTE)}  {about}".rstrip(), "bold"))
    if record.session.title:
        say(f"  {record.session.title}")


def say_log_entry(record: SessionRecord) -> None:
    _say_session_header(record)
    for summary in record.session.summaries:
        say(indent(summary.partition("\n\n")[0], "  "))
    for step in record.session.next_steps[:1]:
        say(("  Next: ", "dim"), step)
    say_commits(record.work.commits)


def say_session(record: SessionRecord, transcripts: Sequence[str] = ()) -> None:
    session = record.session
    _say_session_header(record)
    if session.summaries:
        _heading("Summary")
        say(indent("\n\n".join(session.summaries), "  "))
    for name in LIST_SECTIONS:
        if name == "next_steps" and session.next_steps:
            _heading(heading_of(name))
            say("\n".join(f"  {number}. {step}" for number, step in enumerate(session.next_steps, start=1)))
        elif name != "next_steps" and (entries := session.under(name)):
            _heading(heading_of(name))
            for entry in entries:
                _say_bullet(entry)
    for section in session.other_text:
        _heading(section.heading or "Introduction")
        if section.text:
            say(indent(section.text, "  "))
    if record.work.commits:
        _heading("Commits")
        say_commits(record.work.commits)
    if session.runs:
        _heading("Verification")
        for run in session.runs:
            name = f"{run.name}: " if run.name else ""
            say("  ", (run.result, "red" if run.status else "green"), f" {utc(run.time, _MINUTE)}  {name}{run.command}")
    if record.verification:
        _heading("Files")
        for path, status in record.verification.items():
            say(f"  {record.work.files.get(path, 'uncommitted'):<11} {status:<9} {path}")
    _heading("Recorded in")
    say("\n".join(f"  {file.path}" for file in session.files))
    if transcripts:
        _heading("Transcript")
        say("\n".join(f"  git quaderno show {reference}" for reference in transcripts))


def say_commit(record: CommitRecord) -> None:
    commit = record.commit
    say((commit.short, "yellow"), (f" {commit.subject}", "bold"))
    say(f"  {commit.author}, {utc(commit.time, _MINUTE)}")
    if waiver := waiver_in(commit.message):
        say(f"  Waived: {waiver}")
    elif not record.sessions:
        say("  No handover in the notebook belongs to it.")
    for session in record.sessions:
        say()
        say_session(session)


def say_reasons(store: Store, reasons: Reasons, staleness: Staleness) -> None:
    say((f"Why {reasons.path}", "bold"))
    if reasons.uncommitted_lines:
        say(f"  Not committed yet: {count(reasons.uncommitted_lines, 'line')}")
    if reasons.items:
        _heading("Decisions and constraints")
    for item in sorted(reasons.items, key=lambda item: (bool(item.closed), staleness.of_written(item.paths))):
        _say_bullet(item, is_stale=staleness.of_written(item.paths))
        if item.closed:
            successors = "; ".join(f"{new.text} [q:{new.id}]" for new in item.replaced_by)
            by, because = successors and f" by {successors}", item.dropped_why and f", because: {item.dropped_why}"
            say((f"      No longer stands: {item.closed}{by}{because}", "yellow"))
    if reasons.notes:
        _heading("Field notes")
    for note in reasons.notes:
        say_note_line(store.notes, note, staleness)
    for commit, lines, handovers, is_covered_later in reasons.origins:
        say()
        say((commit.short, "yellow"), (f" {commit.subject}", "bold"))
        say((f"  {commit.author}, {utc(commit.time, _MINUTE)}, {count(lines, 'line')}", "dim"))
        for file in handovers:
            say("  Handover ", (short_id(file.id), "cyan"), " (written later)" * is_covered_later)
            say(indent(file.summary, "    "))
            for problem in file.under("problems"):
                say(f"    Problem: {problem.with_details}")
        if not handovers:
            say(f"  Waived: {waiver}" if (waiver := waiver_in(commit.message)) else "  No handover tells of it.")
    if reasons.more_commits:
        say((f"\nAnd {count(reasons.more_commits, 'commit')} with fewer lines. Name a line to see its own.", "dim"))
