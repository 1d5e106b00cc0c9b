"""What we do about each event, written once for all hosts. Every tool call loads it, so keep its imports light."""

import os
import re
import time

from gitnotebook.agents.lessons import SHOWN, Lessons
from gitnotebook.git.discovery import common_dir_of, find_checkout
from gitnotebook.hosts.common.hook_events import Answer, HookEvent
from gitnotebook.hosts.common.host import Host
from gitnotebook.hosts.registry import host_named
from gitnotebook.local.activity import note_activity
from gitnotebook.local.agent_sessions import AgentSession, prune_sessions
from gitnotebook.local.notebooks import notebook_folder

# Two starts within this many seconds are one event that came through two hosts' settings.
_SAME_START = 5.0
_WAITING = "waiting"


def respond(host: Host, event: HookEvent) -> Answer | None:
    """Do what an event calls for, and return our answer if there is one."""
    checkout = find_checkout(event.folder) if event.kind else None
    if not checkout:
        return None
    root, git_dir = checkout
    notebook = notebook_folder(root, common_dir_of(git_dir))
    if not notebook or os.path.islink(notebook):
        return None
    if event.possible_sender and _has_hooks_file(root, event.possible_sender):
        return None  # The event comes again through that host's own settings.
    note_activity(git_dir)
    lessons = Lessons(root, git_dir, notebook, event)
    if event.kind == "before_tool":
        return _before_tool(host, event, lessons)

    session = AgentSession.named(git_dir, event.session)
    if event.kind == "end":
        session.put("ended", True)
        return None
    if event.kind not in ("prompt", "after_tool"):
        return _on_lifecycle(host, event, session, root, git_dir)
    prompt = _remember_prompt(event, session) if event.kind == "prompt" else ""
    if _carries_late_briefing(host, event) and _was_compacted(host, event, session):
        is_prompt = event.kind == "prompt"
        event.kind, event.follows_compaction = "start", True
        briefing = _on_lifecycle(host, event, session, root, git_dir)
        return _joined(briefing, _on_prompt(host, prompt, session, lessons)) if is_prompt else briefing
    if event.kind == "prompt":
        return _on_prompt(host, prompt, session, lessons)
    return _joined(_waiting_since_prompt(host, session), _after_tool(host, event, lessons), lessons.news())


def _joined(*answers: Answer | None) -> Answer | None:
    texts = [answer.text for answer in answers if answer]
    return Answer("context", "\n".join(texts)) if texts else None


def _has_hooks_file(root: str, host_name: str) -> bool:
    return os.path.exists(os.path.join(root, host_named(host_name).files().hooks_file))


def _before_tool(host: Host, event: HookEvent, lessons: Lessons) -> Answer | None:
    answer = lessons.before_command(may_add_context=host.takes_context_before_tool) if event.command else None
    if not host.takes_context_before_tool or (answer and answer.kind == "deny"):
        return answer
    return _joined(answer, lessons.about_edit() if event.edited else None, lessons.news())


def _after_tool(host: Host, event: HookEvent, lessons: Lessons) -> Answer | None:
    if event.failure and (answer := lessons.about_failure(has_surely_failed=host.tells_exit_status)):
        return answer
    if host.takes_context_before_tool:
        return None
    if event.command:
        return lessons.about_command()
    return lessons.about_edit() if event.edited else None


def _remember_prompt(event: HookEvent, session: AgentSession) -> str:
    from gitnotebook.agents.prompts import remember_prompt

    return remember_prompt(session, event.prompt)


def _on_prompt(host: Host, prompt: str, session: AgentSession, lessons: Lessons) -> Answer | None:
    """Give what bears on a prompt. Where the host would drop that, it waits for the next tool's result."""
    answer = _joined(lessons.about_prompt(prompt) if prompt else None, lessons.news())
    if host.takes_context_with_prompt or not answer:
        return answer
    session.put(_WAITING, answer.text)
    return None


def _waiting_since_prompt(host: Host, session: AgentSession) -> Answer | None:
    text = None if host.takes_context_with_prompt else session.get(_WAITING)
    return Answer("context", text) if text and session.take(_WAITING) else None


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
