"""Transcripts in each host's own shapes, with the repetitions and additions that the real ones have."""

import hashlib
import json
import re
import time
import uuid
from itertools import count
from pathlib import Path

BRIEFING = (
    "QUADERNO project | branch main | 2026-03-01 10:00Z\nNEXT\n1. Polish the zeppelin\n\n"
    "TO RECORD\nBefore stopping: git quaderno commit -m MSG --close\nLeft out: 3 zeppelins"
)
_seconds = count(1_772_359_200)


class Session:
    """Each step adds records and returns the session. Time moves on a second with each record, across sessions."""

    def __init__(self, folder):
        self.folder, self.id, self.records = str(folder), str(uuid.uuid4()), []
        self.key = hashlib.sha256(self.id.encode()).hexdigest()[:10]
        self.reference = f"t:{self.key}"
        self.start()

    def add(self, **record):
        self.time = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(next(_seconds)))
        self.records.append({"timestamp": self.time, **record})
        return self

    @property
    def content(self):
        return "".join(json.dumps(record) + "\n" for record in self.records).encode()

    def save(self, path=None):
        path = Path(path or self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content)
        return path


class ClaudeCode(Session):
    name = "claude-code"

    @property
    def path(self):
        return Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", self.folder) / f"{self.id}.jsonl"

    def turn(self, kind, **more):
        return self.add(type=kind, uuid=str(uuid.uuid4()), sessionId=self.id, cwd=self.folder, gitBranch="main", **more)

    def start(self):
        self.add(type="queue-operation", sessionId=self.id)
        self.turn("attachment", attachment={"type": "hook_additional_context", "content": [BRIEFING]})

    def ask(self, text):
        self.add(type="api-request-blob", sessionId=self.id, message={"role": "user", "content": text})
        return self.turn("user", message={"role": "user", "content": text})

    def say(self, text):
        return self.turn("assistant", message={"content": [{"type": "text", "text": text}]})

    def tool(self, name, arguments, output="", is_error=False, **more):
        call = f"toolu_{uuid.uuid4().hex}"
        self.turn(
            "assistant", message={"content": [{"type": "tool_use", "id": call, "name": name, "input": arguments}]}
        )
        result = {"type": "tool_result", "tool_use_id": call, "is_error": is_error, "content": output}
        return self.turn("user", message={"content": [result]}, **more)

    def run(self, command, output="", status=0):
        return self.tool("Bash", {"command": command}, f"Exit code {status}\n" * bool(status) + output, bool(status))

    def deny(self, command):
        return self.tool("Bash", {"command": command}, "Held back.", True, permissionDecision={"source": "hook"})

    def edit(self, path, works=True):
        return self.tool("Edit", {"file_path": f"{self.folder}/{path}"}, "", not works)

    def plan(self, steps):
        return self.tool("TodoWrite", {"todos": [{"content": text, "status": at} for text, at in steps.items()]})

    def remind(self):
        return self.turn("user", isMeta=True, message={"content": "Stop hook feedback:\nquaderno: no zeppelin"})

    def compact(self):
        self.turn("system", subtype="compact_boundary")
        self.turn("user", isCompactSummary=True, message={"content": "This session is being continued"})
        return self.turn("user", message={"content": "<command-name>/compact</command-name>"})


class Codex(Session):
    name = "codex"

    @property
    def path(self):
        return Path.home() / f".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{self.id}.jsonl"

    def item(self, kind, **fields):
        return self.add(type="event_msg", payload={"type": "item_completed", "item": {"type": kind, **fields}})

    def seen(self, kind, **fields):
        return self.add(type="response_item", payload={"type": kind, **fields})

    def message(self, role, text):
        return self.seen("message", role=role, content=[{"type": "input_text", "text": text}])

    def tool(self, name, arguments, output):
        call = uuid.uuid4().hex
        self.seen("function_call", name=name, call_id=call, arguments=json.dumps(arguments))
        return self.seen("function_call_output", call_id=call, output=output)

    def start(self):
        self.add(type="session_meta", payload={"id": self.id, "cwd": self.folder, "git": {"branch": "main"}})
        self.message("developer", BRIEFING).message("user", "# AGENTS.md instructions for a zeppelin")

    def ask(self, text):
        return self.message("user", text).item("UserMessage", content=[{"type": "text", "text": text}])

    def say(self, text):
        return self.item("AgentMessage", content=[{"type": "Text", "text": text}]).message("assistant", text)

    def run(self, command, output="", status=0):
        self.tool("exec_command", {"cmd": command}, f"Process exited with code {status}\nOutput:\n{output}")
        words = ["/bin/bash", "-lc", command]
        return self.item("CommandExecution", command=words, exit_code=status, aggregated_output=output)

    def deny(self, command):
        return self.tool("exec_command", {"cmd": command}, "Command blocked by PreToolUse hook: Held back.")

    def edit(self, path, works=True):
        call, patch = uuid.uuid4().hex, f"*** Begin Patch\n*** Update File: {path}\n*** End Patch\n"
        self.seen("custom_tool_call", name="apply_patch", call_id=call, input=patch)
        output = "Exit code: 0\nOutput:\nSuccess." if works else "apply_patch verification failed"
        self.seen("custom_tool_call_output", call_id=call, output=output)
        return self.item("FileChange", changes={f"{self.folder}/{path}": {"type": "update"}}) if works else self

    def plan(self, steps):
        return self.tool("update_plan", {"plan": [{"step": text, "status": at} for text, at in steps.items()]}, "")

    def remind(self):
        return self.message("user", "<hook_prompt>quaderno: no zeppelin</hook_prompt>").item("HookPrompt")

    def compact(self):
        return self.add(type="compacted", payload={"message": "A summary"}).item("ContextCompaction")


class OlderCodex(Codex):
    """From before finished items were recorded."""

    def item(self, kind, **fields):
        if older := {"UserMessage": "user_message", "AgentMessage": "agent_message"}.get(kind):
            self.add(type="event_msg", payload={"type": older, "message": fields["content"][0]["text"]})
        return self

    def run(self, command, output="", status=0):
        wrapped = json.dumps({"output": output, "metadata": {"exit_code": status}})
        return self.tool("shell", {"command": ["bash", "-lc", command]}, wrapped)


class Gemini(Session):
    name = "gemini"

    @property
    def path(self):
        return Path.home() / f".gemini/tmp/{Path(self.folder).name}/chats/session-2026-03-01T10-00-{self.id[:8]}.jsonl"

    def start(self):
        self.add(sessionId=self.id, projectHash=hashlib.sha256(self.folder.encode()).hexdigest(), kind="main")
        self.user("<session_context>A zeppelin</session_context>")

    def user(self, text):
        return self.add(id=uuid.uuid4().hex, type="user", content=[{"text": text}]).add(**{"$set": {"lastUpdated": ""}})

    def ask(self, text):
        self.request = f"<hook_context>{BRIEFING}</hook_context>\n\n{text}"
        return self.user(self.request)

    def say(self, text):
        message = {"id": uuid.uuid4().hex, "type": "gemini"}
        return self.add(**message, content=text[:3]).add(**message, content=text)

    def tool(self, name, arguments, status="success", **response):
        message, call = {"id": uuid.uuid4().hex, "type": "gemini", "content": ""}, {"name": name, "args": arguments}
        result = [{"functionResponse": {"response": response}}]
        self.add(**message, toolCalls=[{**call, "status": "scheduled"}])
        self.add(**message, toolCalls=[{**call, "status": status, "result": result}])
        return self.add(id=uuid.uuid4().hex, type="user", content=result)

    def run(self, command, output="", status=0):
        lines = [f"Output: {output or '(empty)'}", *[f"Exit Code: {status}"] * bool(status), "Process Group PGID: 7"]
        framed = "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"])
        return self.tool(
            "run_shell_command", {"command": command}, output=f"{framed}\n<hook_context>{BRIEFING}</hook_context>"
        )

    def deny(self, command):
        return self.tool("run_shell_command", {"command": command}, "error", error="Tool execution blocked")

    def edit(self, path, works=True):
        return self.tool("replace", {"file_path": path}, "success" if works else "error")

    def plan(self, steps):
        return self.tool("write_todos", {"todos": [{"description": text, "status": at} for text, at in steps.items()]})

    def remind(self):
        return self.user("quaderno: no zeppelin")

    def compact(self):
        self.user("<state_snapshot>A summary</state_snapshot>")
        self.add(id=uuid.uuid4().hex, type="gemini", content=[{"text": "Got it. Thanks for the additional context!"}])
        self.user(self.request)
        return self.add(**{"$patch": {"removeIds": [record["id"] for record in self.records[:-5] if "id" in record]}})


HOSTS = [ClaudeCode, Codex, OlderCodex, Gemini]
TRACEBACK = "Traceback (most recent call last):\n  File \"up.py\", line 1\nModuleNotFoundError: No module named 'httpx'"


def busy_session(host, folder):
    """Two requests, with a little of everything."""
    session = host(folder).ask("Add retries, per favore: è urgente").run("git quaderno boot", BRIEFING)
    session.deny("rm -rf build").run("pytest -q", TRACEBACK, 1).edit("missed.py", works=False).edit("src/città.py")
    session.run("pip install httpx").run("git diff").compact().run("pytest -q", "3 passed")
    session.run("git commit -am 'Retry on 5xx'", "[main 1a2b3c4] Retry on 5xx\n 1 file changed").say("It retries now.")
    session.remind().ask("Now honour Retry-After").plan({"Parse seconds": "completed", "Parse dates": "pending"})
    return session.run("make lint", f"{BRIEFING}\nup.py:3: error: Name 'when' is not defined\nFound 1 error", 2)
