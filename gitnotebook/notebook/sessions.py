"""Grouping handovers into sessions, and knowing which session this is."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitnotebook.notebook.handover import Entry, Handover, Run, Section
from gitnotebook.notebook.ids import digest

SESSION_GAP = 8 * 3600

# The variable that shows a host's shell, the host's name, and the variable that holds its session id.
_HOSTS = (
    ("CLAUDECODE", "claude-code", "CLAUDE_CODE_SESSION_ID"),
    ("CODEX_THREAD_ID", "codex", "CODEX_THREAD_ID"),
    ("CODEX_SESSION_ID", "codex", "CODEX_SESSION_ID"),
    ("GEMINI_CLI", "gemini", ""),
    ("CURSOR_AGENT", "cursor", ""),
    ("COPILOT_CLI", "copilot", "COPILOT_AGENT_SESSION_ID"),
    ("OPENCODE", "opencode", ""),
)


class Identity(NamedTuple):
    """Who is running the tool. `session` is as stored: a hash, because a host's id can resume the conversation."""

    author: str
    agent: str
    session: str

    def owns(self, handover: Handover) -> bool:
        """Whether an uncommitted handover is this session's to add to."""
        if self.session or handover.field("session"):
            return handover.field("session") == self.session
        return handover.field("author") in ("", self.author)


def current_agent() -> str:
    return next((name for sign, name, key in _HOSTS if os.environ.get(sign) or os.environ.get(key)), "")


def current_identity(author: str, session: str = "") -> Identity:
    variables = ("QUADERNO_SESSION", *(key for _, _, key in _HOSTS))
    session = session or next(filter(None, map(os.environ.get, variables)), "")
    return Identity(author, current_agent(), digest(session, 10) if session else "")


class Session(NamedTuple):
    """One session's handovers, oldest first, presented as one."""

    files: Sequence[Handover]

    @property
    def newest(self) -> Handover:
        return self.files[-1]

    @property
    def title(self) -> str:
        return next((file.title for file in reversed(self.files) if file.title), "")

    @property
    def summaries(self) -> list[str]:
        """Those that the author wrote as such; failing that, the newest one taken from a commit message."""
        written = [file for file in self.files if file.summary]
        given = [file for file in written if not file.flag("auto_summary")]
        return list(dict.fromkeys(file.summary for file in given or written[-1:]))

    @property
    def next_steps(self) -> list[str]:
        return next((file.next_steps for file in reversed(self.files) if file.next_steps), [])

    @property
    def runs(self) -> list[Run]:
        """The newest run of each command."""
        return list({(run.name, run.command): run for file in self.files for run in file.runs}.values())

    def under(self, section: str) -> list[Entry]:
        """Each entry once, in the section where the session left it."""
        latest = {entry.id or (entry.section, entry.text): entry for file in self.files for entry in file.entries}
        return [entry for entry in latest.values() if entry.section == section]

    @property
    def other_text(self) -> list[Section]:
        """Sections of the author's own, and text that stands beside the items of a known one."""
        skipped = ("summary", "commits", "files")
        sections = (section for file in self.files for section in file.sections if section.key not in skipped)
        telling = (section for section in sections if section.text or (section.heading and not section.key))
        return list({(section.heading, section.text): section for section in telling}.values())


def continues(previous: Handover, branch: str, started: float) -> bool:
    """Whether an author with no session id is still in the session that wrote `previous`."""
    ended = previous.flag("closed") or started - previous.started >= SESSION_GAP
    return previous.field("branch") == branch and not ended


def group_sessions(handovers: Iterable[Handover]) -> list[Session]:
    """Sessions in the order in which they ended, given handovers in their order."""
    groups: list[list[Handover]] = []
    latest: dict[tuple[str, str], list[Handover]] = {}
    for handover in handovers:
        session = handover.field("session")
        key = ("session", session) if session else ("author", handover.field("author"))
        group = latest.get(key)
        if group is None or not (session or continues(group[-1], handover.field("branch"), handover.started)):
            group = latest[key] = []
            groups.append(group)
        group.append(handover)
    return sorted(map(Session, groups), key=lambda session: session.newest.order)


def current_session(sessions: Sequence[Session], identity: Identity, branch: str, now: float) -> Session | None:
    """The session that a handover written now would join."""
    own = next((session for session in reversed(sessions) if identity.owns(session.newest)), None)
    return own if own and (identity.session or continues(own.newest, branch, now)) else None
