"""Finding things in the notebook by reference, and listing its sessions, for `show` and `log`."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from gitnotebook.credentials import masked
from gitnotebook.errors import UsageError
from gitnotebook.git.objects import Commit
from gitnotebook.history.evidence import verdicts
from gitnotebook.history.links import Work, commit_as_json, handovers_of, history_back_to, work_of
from gitnotebook.history.position import Position
from gitnotebook.history.staleness import Staleness
from gitnotebook.notebook.handover import Handover, Outline, short_id
from gitnotebook.notebook.item import Item
from gitnotebook.notebook.layout import MANUAL
from gitnotebook.notebook.note import Note
from gitnotebook.notebook.sessions import Session
from gitnotebook.notebook.skills import FOLDERS, find_skills
from gitnotebook.notebook.store import Store
from gitnotebook.notebook.vocabulary import ITEM_SECTIONS
from gitnotebook.text import utc

_Named = TypeVar("_Named", Handover, Outline)


class SessionRecord(NamedTuple):
    """A session's handovers as one, with what git knows of it."""

    session: Session
    work: Work
    uncommitted: list[str]
    verification: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        session, newest = self.session, self.session.newest
        return {
            "kind": "handover",
            "id": newest.id,
            "ids": [file.id for file in session.files],
            "uncommitted": self.uncommitted,
            "started": utc(session.files[0].written),
            "written": utc(newest.written),
            **{key: newest.field(key) or None for key in ("author", "agent", "session", "branch")},
            "closed": newest.flag("closed"),
            "title": session.title or None,
            "summary": "\n\n".join(session.summaries),
            "next_steps": session.next_steps,
            **{name: [entry.as_json() for entry in session.under(name)] for name in (*ITEM_SECTIONS, "problems")},
            "risks": [entry.in_full for entry in session.under("risks")],
            "other": [{"heading": section.heading, "text": section.text} for section in session.other_text],
            "commits": [commit_as_json(commit) for commit in self.work.commits],
            "files": [
                {"path": path, "change": self.work.files.get(path, "uncommitted"), "verification": status}
                for path, status in self.verification.items()
            ],
            "runs": [
                {"name": run.name or None, "command": run.command, "exit": run.status, "time": utc(run.time)}
                for run in session.runs
            ],
        }


class CommitRecord(NamedTuple):
    commit: Commit
    sessions: list[SessionRecord]


class Text(NamedTuple):
    """The manual, or a skill."""

    kind: str
    path: str
    text: str


Found = Note | Item | SessionRecord | CommitRecord | Text


def found_as_json(found: Found, staleness: Staleness) -> dict[str, Any]:
    match found:
        case Note():
            return staleness.note_as_json(found)
        case Item():
            mentions = [{"handover": mention.handover, "status": mention.outcome} for mention in found.mentions]
            return {"kind": "item", **staleness.item_as_json(found), "status": found.status, "history": mentions}
        case CommitRecord():
            sessions = [session.as_json() for session in found.sessions]
            return {"kind": "commit", **commit_as_json(found.commit), "sessions": sessions}
    return found._asdict() if isinstance(found, Text) else found.as_json()


def _skill_named(store: Store, position: Position, name: str) -> Text:
    skills = {skill.name: skill for skill in find_skills(store, position.reader, position.files_at)}
    if name not in skills:
        fix = (
            f"The skills are: {', '.join(skills)}" if skills else f"Skills are SKILL.md folders in {', '.join(FOLDERS)}"
        )
        raise UsageError(f"no skill is named {name}", fix)
    return Text("skill", skills[name].path, skills[name].text)


def session_records(store: Store, position: Position, sessions: Sequence[Session]) -> list[SessionRecord]:
    works = work_of(sessions, history_back_to(position, (file for session in sessions for file in session.files)))
    drafts = [[file for file in session.files if not position.holds(file)] for session in sessions]
    # A draft's runs tell of files that no commit holds yet.
    paths = [
        sorted({*work.files, *(path for file in own for run in file.runs for path in run.files)})
        for work, own in zip(works, drafts, strict=True)
    ]
    found = verdicts(store, (path for own in paths for path in own), position.files_at)
    return [
        SessionRecord(session, work, [file.id for file in own], {path: found[path].status for path in touched})
        for session, work, own, touched in zip(sessions, works, drafts, paths, strict=True)
    ]


def handovers_named(handovers: Sequence[_Named], reference: str) -> list[_Named]:
    """By id, short id or path; failing those, by the start of an id."""
    name = reference.rpartition("/")[2].removesuffix(".md")
    exact = [file for file in handovers if name in (file.id, short_id(file.id))]
    return exact or [file for file in handovers if len(name) >= 10 and file.id.startswith(name)]


def look_up(store: Store, position: Position, reference: str) -> Found:
    def sessions_with(ids: Sequence[str]) -> list[Session]:
        return store.ledger.sessions(store.ledger.groups_with(ids))

    if reference.lower() in ("manual", "manual.md"):
        return Text("manual", MANUAL, masked(store.text(MANUAL)).strip())
    if reference.startswith("skill:"):
        return _skill_named(store, position, reference.removeprefix("skill:"))
    if store.notes.named(reference):
        return store.notes.find(reference)
    if note := next((note for note in store.notes if reference.endswith(note.path)), None):
        return note
    sessions = sessions_with([file.id for file in handovers_named(store.ledger.outlines, reference)])
    if len(sessions) == 1:
        return session_records(store, position, sessions)[0]
    prefix = reference.strip("[]").removeprefix("q:")
    items = store.state.starting_with(prefix) if len(prefix) >= 4 and not sessions else []
    if len(items) == 1:
        return items[0]
    if sessions or items:
        choices = [session.newest.id for session in sessions] + [f"{item.id}  {item.text}" for item in items]
        raise UsageError(f"{reference} is ambiguous", "\n  ".join(["Name one of these:", *choices[-10:]]))
    if commit_id := store.repository.resolve(reference)[0]:
        commit = position.reader.commits(commit_id, 1)[0]
        return CommitRecord(commit, session_records(store, position, sessions_with(handovers_of(commit))))
    fix = "List them with: git quaderno log, git quaderno state or git quaderno note list"
    raise UsageError(f"{reference} is not a handover, an item, a note or a commit", fix)
