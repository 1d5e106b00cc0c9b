"""Find things in the notebook by reference, for `show`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitnotebook.credentials import masked
from gitnotebook.errors import UsageError
from gitnotebook.git.objects import Commit
from gitnotebook.history.links import commit_as_json, linked_to
from gitnotebook.history.position import Position
from gitnotebook.history.session_records import SessionRecord, session_records
from gitnotebook.model.handover import handovers_named
from gitnotebook.model.item import Item
from gitnotebook.model.layout import MANUAL
from gitnotebook.model.note import Note
from gitnotebook.model.session import Session
from gitnotebook.store.skills import FOLDERS, find_skills
from gitnotebook.store.staleness import Staleness
from gitnotebook.store.store import Store


class CommitRecord(NamedTuple):
    commit: Commit
    sessions: list[SessionRecord]


class Text(NamedTuple):
    """A text is the manual or a skill."""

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
        if skills:
            fix = f"The skills are: {', '.join(skills)}"
        else:
            fix = f"Skills are SKILL.md folders in {', '.join(FOLDERS)}"
        raise UsageError(f"no skill is named {name}", fix)
    return Text("skill", skills[name].path, skills[name].text)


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
    sessions = sessions_with([file.id for file in handovers_named(store.ledger.cards, reference)])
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
        return CommitRecord(commit, session_records(store, position, sessions_with(linked_to(commit))))
    fix = "List them with: git quaderno log, git quaderno state or git quaderno note list"
    raise UsageError(f"{reference} is not a handover, an item, a note or a commit", fix)
