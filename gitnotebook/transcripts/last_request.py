"""The user's last request, from the end of a host's transcript. Hosts call the format unstable, so read it loosely."""

import json
import os
import re
from typing import Any

from gitnotebook.credentials import masked
from gitnotebook.text import clip, one_line

_TAIL = 8 << 20
# What hosts record as the user's turn though the user did not type it, our own reminder among it.
NOT_THE_USERS = (
    *("<command-", "<local-command-", "<session_context", "<state_snapshot", "<environment_context", "<hook_prompt"),
    *(
        "<system-reminder",
        "<task-notification",
        "# AGENTS.md",
        "[Request interrupted",
        "Stop hook feedback",
        "quaderno: ",
    ),
)


def users_words(text: str) -> str:
    """Redacted, and without the briefing that Gemini puts in front of a prompt. Empty if the user did not type it."""
    text = re.sub(r"(?s)<hook_context>.*?</hook_context>", "", text).strip()
    return "" if text.startswith(NOT_THE_USERS) else _in_brief(text)


def _in_brief(text: str) -> str:
    """Some secrets are known by their lines, and others only once the lines are joined."""
    return clip(masked(one_line(masked(text))), 1000)


def _users_content(record: dict[str, Any]) -> Any:
    if record.get("type") == "event_msg":  # Codex
        payload = record["payload"]
        item = payload.get("item") or {"type": payload.get("type"), "content": payload.get("message")}
        return item.get("content") if item.get("type") in ("UserMessage", "user_message") else None
    if record.get("type") == "user.message":  # Copilot
        return record["data"]["content"]
    if "user" not in (record.get("type"), record.get("role")) or record.get("isMeta") or record.get("isCompactSummary"):
        return None
    return record.get("message", record).get("content")


def last_request(transcript: str) -> str:
    if not os.path.isfile(transcript):
        return ""
    with open(transcript, "rb") as file:
        file.seek(max(os.path.getsize(transcript) - _TAIL, 0))
        lines = file.read().split(b"\n")
    for line in reversed(lines):
        try:
            content = _users_content(json.loads(line)) if b'"user' in line.lower() else None
            parts = [content] if isinstance(content, str) else [part.get("text", "") for part in content or ()]
        except (ValueError, LookupError, AttributeError, TypeError):
            continue
        if text := " ".join(filter(None, map(users_words, map(str, parts)))):
            return masked(text)
    return ""
