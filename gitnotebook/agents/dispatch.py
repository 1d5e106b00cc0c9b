"""What we do about each event, written once for all hosts. Every tool call loads it, so keep its imports light."""

import os
import re
import time

from gitnotebook.agents.lessons import SHOWN, Lessons
from gitnotebook.git.discovery import find_checkout
from gitnotebook.hosts.common.hook_events import Answer, HookEvent
from gitnotebook.hosts.common.host import Host
from gitnotebook.hosts.registry import host_named
from gitnotebook.local.agent_sessions import AgentSession, prune_sessions
from gitnotebook.model.layout import CONFIG, FOLDER

# Two starts within this many seconds are one event that came through two hosts' settings.
_SAME_START = 5.0


def respond(host: Host, event: HookEvent) -> Answer | None:
    """Do what an event calls for, and return our answer if there is one."""
    checkout = find_checkout(event.folder) if event.kind else None
    if not checkout:
        return None
    root, git_dir = checkout
    if os.path.islink(os.path.join(root, FOLDER)) or not os.path.lexists(os.path.join(root, CONFIG)):
        return None
    if event.possible_sender and _has_hooks_file(root, event.possible_sender):
        return None  # The event comes again through that host's own settings.
    lessons = Lessons(root, git_dir, event)
    if event.kind == "before_tool":
        return _before_tool(host, event, lessons)

    session = AgentSession.named(git_dir, event.session)
    if event.kind == "prompt":
        _remember_request(event, session)
    if _carries_late_briefing(host, event) and _was_compacted(host, event, session):
        event.kind, event.follows_compaction = "start", True
    if event.kind == "prompt":
        return None
    if event.kind == "after_tool":
        return _after_tool(host, event, lessons)
    if event.kind == "end":
        session.put("ended", True)
        return None
    return _on_lifecycle(host, event, session, root, git_dir)


def _has_hooks_file(root: str, host_name: str) -> bool:
    return os.path.exists(os.path.join(root, host_named(host_name).files().hooks_file))


def _before_tool(host: Host, event: HookEvent, lessons: Lessons) -> Answer | None:
    if event.command:
        return lessons.before_command()
    if event.edited and host.takes_context_before_tool:
        return lessons.about_edit()
    return None


def _after_tool(host: Host, event: HookEvent, lessons: Lessons) -> Answer | None:
    if event.failure:
        return lessons.about_failure()
    if event.edited and not host.takes_context_before_tool:
        return lessons.about_edit()
    return None


def _remember_request(event: HookEvent, session: AgentSession) -> None:
    from gitnotebook.transcripts.last_request import users_words

    if request := users_words(event.prompt):
        session.put("request", request)


def _carries_late_briefing(host: Host, event: HookEvent) -> bool:
    """Say whether this event can bring the briefing, for a host that sends no start after a compaction."""
    if host.starts_again_after_compaction:
        return False
    return event.kind == "after_tool" or (event.kind == "prompt" and bool(host.compaction_mark))


def _on_lifecycle(host: Host, event: HookEvent, session: AgentSession, root: str, git_dir: str) -> Answer | None:
    from gitnotebook.agents import lifecycle

    if event.kind == "stop":
        return None if event.is_reminded else lifecycle.remind(root, host, event, session)
    if event.kind == "compacting":
        lifecycle.save_checkpoint(root, host, event, session)
        # A host with a mark sends this event even when it compacts nothing, so only its transcript tells.
        if not host.compaction_mark:
            session.forget(SHOWN)
            session.put("compacted", True)
        return None
    if event.kind == "start" and event.follows_compaction:
        session.forget(SHOWN)
    elif event.kind == "start":
        may_come_twice = host.also_runs_hooks_of and _has_hooks_file(root, host.also_runs_hooks_of)
        if may_come_twice and time.time() - session.time_of("read") < _SAME_START:
            return None
        if not session.get("started"):
            session.put("started", {"host": host.name, "id": event.session, "transcript": event.transcript})
        session.put("read", _size(event.transcript))
        session.take("ended")
        prune_sessions(git_dir)
    return lifecycle.brief(root, host, event, session, event.follows_compaction)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _was_compacted(host: Host, event: HookEvent, session: AgentSession) -> bool:
    """Say whether the session was compacted since this was last asked."""
    if not host.compaction_mark:
        return session.take("compacted")
    size, position = _size(event.transcript), session.get("read") or 0
    if size in (0, position):
        return False
    session.put("read", size)
    with open(event.transcript, "rb") as file:
        file.seek(position if position < size else 0)
        # The mark counts only in a user's turn, where the summary goes, because the model or a file may speak of it.
        in_text = rb'"text": ?"(?:[^"\\]|\\.)*?' + host.compaction_mark
        return any(host.compaction_mark in line and re.search(in_text, line) for line in file)
