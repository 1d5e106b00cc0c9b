"""Gemini CLI."""

from __future__ import annotations

import re

from gitnotebook.hosts.common.host import Host, all_text
from gitnotebook.hosts.common.host_files import HostFiles, hook_group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from gitnotebook.hosts.common.hook_events import Answer, HookEvent
    from gitnotebook.hosts.common.host import Payload
    from gitnotebook.hosts.common.transcript_files import TranscriptReader


class Gemini(Host):
    name = "gemini"
    title = "Gemini"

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
    # PreCompress comes before every turn, whether or not anything is then compressed.
    compaction_mark = b"<state_snapshot>"

    own_turn_starts = ("<session_context", "<state_snapshot", "System: Please continue.")

    def files(self) -> HostFiles:
        matchers = {"BeforeTool": "run_shell_command"}
        hooks = {event: hook_group(matchers.get(event, ""), name="quaderno", timeout=10_000) for event in self.events}
        return HostFiles(
            instructions="GEMINI.md",
            skills=".agents/skills",
            hooks_file=".gemini/settings.json",
            hooks=hooks,
            mcp_file=".gemini/settings.json",
            to_approve="trust the folder. Start it at the repository's root.",
        )

    def failure(self, payload: Payload) -> str:
        output = all_text(payload.get("tool_response"))
        if not re.search(r"Exit Code: -?[1-9]", output):
            return ""
        return re.sub(r"(?m)^Output: ", "", output)

    def write(self, event: HookEvent, answer: Answer) -> Payload:
        if answer.kind == "context":
            return super().write(event, answer)
        return {"decision": "block", "reason": answer.text}

    def transcript_reader(self) -> TranscriptReader:
        from gitnotebook.hosts.gemini.transcripts import READER

        return READER


HOST = Gemini()
