"""What we do about each event, written once for all hosts. Loaded before every tool call: keep it light."""

import os
import re
import time

from gitnotebook.agents.events import Answer, Event
from gitnotebook.agents.hosts import Host
from gitnotebook.agents.lessons import SHOWN, Lessons
from gitnotebook.git.discovery import find_checkout
from gitnotebook.local.agent_sessions import AgentSession, prune_sessions
from gitnotebook.model.layout import CONFIG, FOLDER

_SAME_CALL = 5.0


def respond(host: Host, event: Event) -> Answer | None:
    checkout = find_checkout(event.folder) if event.kind else None
    if not checkout:
        return None
    root, git_dir = checkout
    if os.path.islink(os.path.join(root, FOLDER)) or not os.path.lexists(os.path.join(root, CONFIG)):
        return None
    if event.may_be_copilots and os.path.exists(os.path.join(root, ".github/hooks/quaderno.json")):
        return None  # it came through Claude Code's settings, and comes again through Copilot's own
    lessons = Lessons(root, git_dir, event)
    if event.kind == "before_tool":
        if event.command:
            return lessons.before_command()
        return lessons.about_edit() if event.edited and host.takes_context_before_tool else None

    session = AgentSession.named(git_dir, event.session)
    if event.kind == "prompt":
        from gitnotebook.transcripts.last_request import users_words

        if request := users_words(event.prompt):
            session.put("request", request)
    # These hosts say nothing after a compaction, so the briefing goes with the next event that can carry it.
    can_carry = event.kind == "after_tool" or (event.kind == "prompt" and bool(host.compaction_mark))
    if can_carry and not host.starts_again_after_compaction and _was_compacted(host, event, session):
        event.kind, event.follows_compaction = "start", True
    if event.kind == "after_tool":
        if event.failure:
            return lessons.about_failure()
        return lessons.about_edit() if event.edited and not host.takes_context_before_tool else None
    if event.kind == "end":
        session.put("ended", True)
    return None if event.kind in ("prompt", "end") else _on_lifecycle(host, event, session, root, git_dir)


def _on_lifecycle(host: Host, event: Event, session: AgentSession, root: str, git_dir: str) -> Answer | None:
    from gitnotebook.agents import lifecycle

    if event.kind == "stop":
        return None if event.is_reminded else lifecycle.remind(root, host, event, session)
    if event.kind == "compacting":
        lifecycle.save_checkpoint(root, host, event, session)
        if not host.compaction_mark:  # Gemini says this before every turn, compacting or not
            session.forget(SHOWN)
            session.put("compacted", True)
        return None
    if event.kind == "start" and event.follows_compaction:
        session.forget(SHOWN)
    elif event.kind == "start":
        has_claudes_hooks = host.may_call_twice and os.path.exists(os.path.join(root, ".claude/settings.json"))
        if has_claudes_hooks and time.time() - session.time_of("read") < _SAME_CALL:
            return None
        if not session.get("started"):
            session.put("started", {"host": host.name, "id": event.session, "transcript": event.transcript})
        session.put("read", _size(event.transcript))
        session.take("ended")
        prune_sessions(git_dir)
    return lifecycle.brief(root, host, event, session, event.follows_compaction)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _was_compacted(host: Host, event: Event, session: AgentSession) -> bool:
    if not host.compaction_mark:
        return session.take("compacted")
    size, position = _size(event.transcript), session.get("read") or 0
    if size in (0, position):
        return False
    session.put("read", size)
    with open(event.transcript, "rb") as file:
        file.seek(position if position < size else 0)
        # Only in a user's turn, which is where the summary goes: the model or a file may also speak of the mark.
        in_text = rb'"text": ?"(?:[^"\\]|\\.)*?' + host.compaction_mark
        return any(host.compaction_mark in line and re.search(in_text, line) for line in file)
