"""One small adapter for each host: its payloads in, its answers out. Loaded before every tool call: keep it light."""

from __future__ import annotations

import json
import re

from gitnotebook.agents.events import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    Payload = dict[str, Any]

_SHELL_TOOLS = ("bash", "shell", "run_shell_command", "exec_command", "powershell")
_EDIT_TOOLS = ("edit", "write", "multiedit", "notebookedit", "replace", "write_file", "create", "apply_patch")


def _text(value: object) -> str:
    """All the text in a tool's result, whatever its shape."""
    if isinstance(value, dict | list):
        return "\n".join(filter(None, map(_text, value.values() if isinstance(value, dict) else value)))
    return value if isinstance(value, str) else ""


def _unwrapped(value: object) -> Any:
    """Some hosts send an object as a string of JSON."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except ValueError:
        return value


class Host:
    """Claude Code's contract, from which the others differ."""

    name = "claude-code"
    events: ClassVar[dict[str, str]] = {
        "SessionStart": "start",
        "SubagentStart": "subagent",
        "UserPromptSubmit": "prompt",
        "PreCompact": "compacting",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PostToolUseFailure": "after_tool",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    takes_context_before_tool = True
    starts_again_after_compaction = True
    shell_knows_session = True
    # It also runs the hooks in Claude Code's settings, so that one event may come twice.
    may_call_twice = False
    # Where a compaction has no reliable event, the text that it leaves in the transcript.
    compaction_mark = b""

    def read(self, payload: Payload, name: str) -> Event:
        session = payload.get("session_id") or payload.get("conversation_id") or payload.get("sessionId") or ""
        folder = payload.get("cwd") or _text(payload.get("workspace_roots")).partition("\n")[0] or "."
        transcript = payload.get("transcript_path") or payload.get("transcriptPath") or ""
        event = Event(self.events.get(name, ""), name, str(session), str(folder), str(transcript))
        event.subagent = str(payload.get("agent_id") or "")
        event.follows_compaction = payload.get("source") == "compact"
        event.is_reminded = bool(payload.get("stop_hook_active") or payload.get("loop_count"))
        event.is_reminded |= payload.get("status") in ("aborted", "error")
        event.may_be_copilots = name in Host.events and "timestamp" in payload and not transcript
        event.prompt = _text(payload.get("prompt"))
        tool, arguments = self.tool_call(payload)
        arguments = arguments if isinstance(arguments, dict) else {"command": arguments}
        if tool.lower() in _SHELL_TOOLS:
            event.command = _text(arguments.get("command") or arguments.get("cmd"))
            event.failure = self.failure(payload) if event.kind == "after_tool" else ""
        elif tool.lower() == "apply_patch":
            event.edited = re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+?)\r?$", _text(arguments))
        elif tool.lower() in _EDIT_TOOLS:
            event.edited = [_text(arguments[key]) for key in ("file_path", "path", "notebook_path") if key in arguments]
        return event

    def tool_call(self, payload: Payload) -> tuple[str, Any]:
        return str(payload.get("tool_name", "")), _unwrapped(payload.get("tool_input"))

    def failure(self, payload: Payload) -> str:
        """The output of a command that failed; empty if it succeeded."""
        return _text(payload.get("error"))

    def write(self, event: Event, answer: Answer) -> Payload:
        if answer.kind == "remind":
            return {"decision": "block", "reason": answer.text}
        # No other key may stand beside these: with one, Codex lets a denied command run.
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
        body = denial if answer.kind == "deny" else {"additionalContext": answer.text}
        return {"hookSpecificOutput": {"hookEventName": event.name, **body}}


class Codex(Host):
    name = "codex"

    def failure(self, payload: Payload) -> str:
        # The payload has no exit status, so any output may be a failure's.
        return _text(payload.get("tool_response"))


class Gemini(Host):
    name = "gemini"
    events: ClassVar[dict[str, str]] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "PreCompress": "compacting",
        "BeforeTool": "before_tool",
        "AfterTool": "after_tool",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    takes_context_before_tool = False
    starts_again_after_compaction = False
    shell_knows_session = False
    compaction_mark = b"<state_snapshot>"

    def failure(self, payload: Payload) -> str:
        output = _text(payload.get("tool_response"))
        return re.sub(r"(?m)^Output: ", "", output) if re.search(r"Exit Code: -?[1-9]", output) else ""

    def write(self, event: Event, answer: Answer) -> Payload:
        return (
            super().write(event, answer) if answer.kind == "context" else {"decision": "block", "reason": answer.text}
        )


class Cursor(Host):
    name = "cursor"
    events: ClassVar[dict[str, str]] = {
        **Host.events,
        **{name[0].lower() + name[1:]: kind for name, kind in Host.events.items() if kind != "subagent"},
        "beforeShellExecution": "before_tool",
        "beforeSubmitPrompt": "prompt",
    }
    takes_context_before_tool = False
    starts_again_after_compaction = False
    shell_knows_session = False
    may_call_twice = True

    def tool_call(self, payload: Payload) -> tuple[str, Any]:
        return ("shell", payload) if "command" in payload else super().tool_call(payload)

    def failure(self, payload: Payload) -> str:
        output = _unwrapped(payload.get("tool_output"))
        has_succeeded = isinstance(output, dict) and output.get("exitCode", output.get("exit_code")) == 0
        return "" if has_succeeded else _text([payload.get("error_message"), output])

    def write(self, event: Event, answer: Answer) -> Payload:
        if answer.kind == "deny":
            return {"permission": "deny", "agent_message": answer.text, "user_message": answer.text}
        return {"followup_message" if answer.kind == "remind" else "additional_context": answer.text}


class Copilot(Host):
    name = "copilot"
    events: ClassVar[dict[str, str]] = {
        **{name[0].lower() + name[1:]: kind for name, kind in Host.events.items()},
        "userPromptSubmitted": "prompt",
        "agentStop": "stop",
    }
    starts_again_after_compaction = False
    may_call_twice = True

    def tool_call(self, payload: Payload) -> tuple[str, Any]:
        return str(payload.get("toolName", "")), _unwrapped(payload.get("toolArgs"))

    def failure(self, payload: Payload) -> str:
        result = _unwrapped(payload.get("toolResult"))
        result = result if isinstance(result, dict) else {"textResultForLlm": result}
        output = _text([payload.get("error"), result.get("textResultForLlm")])
        has_failed = result.get("resultType") != "success" or re.search(r"exit code -?[1-9]", output)
        return output if has_failed else ""

    def write(self, event: Event, answer: Answer) -> Payload:
        shaped = super().write(event, answer)
        return {key: value for key, value in shaped.get("hookSpecificOutput", shaped).items() if key != "hookEventName"}


HOSTS = {host.name: host for host in (Host(), Codex(), Gemini(), Cursor(), Copilot())}


def host_of(payload: Payload) -> Host:
    """Told from the payload, because hosts load each other's settings and pass each other's variables."""
    name = payload.get("hook_event_name")
    if "cursor_version" in payload or "conversation_id" in payload:
        return HOSTS["cursor"]
    if name in Gemini.events and (name not in Host.events or "timestamp" in payload):
        return HOSTS["gemini"]
    if "turn_id" in payload or "/rollout-" in str(payload.get("transcript_path")):
        return HOSTS["codex"]
    return HOSTS["claude-code"]
