"""Each agent host's project files, and what `init --agent` puts in them. It gets committed, so it holds no path."""

from typing import Any, NamedTuple

from gitnotebook.agents.hosts import HOSTS

# Some hosts take any failure for a denial, which would stop every tool call of a teammate who lacks the tool.
_COMMAND = "git quaderno hook{flags} 2>/dev/null || true"
SERVER = {"command": "git", "args": ["quaderno", "mcp"]}


class HostFiles(NamedTuple):
    """`hooks` has one entry for each event. `to_approve` is what only the user can do."""

    instructions: str
    skills: str = ""
    hooks_file: str = ""
    hooks: dict[str, dict[str, Any]] = {}  # noqa: RUF012 - never mutated
    is_versioned: bool = False
    mcp_file: str = ""
    server: dict[str, Any] = SERVER
    to_approve: str = ""


def _grouped(matchers: dict[str, str], **handler: object) -> dict[str, dict[str, Any]]:
    hook = {"type": "command", "command": _COMMAND.format(flags=""), **handler}
    return {
        event: {**({"matcher": matcher} if matcher else {}), "hooks": [hook]} for event, matcher in matchers.items()
    }


def _cursor() -> dict[str, dict[str, Any]]:
    events = ("sessionStart", "beforeSubmitPrompt", "preCompact", "beforeShellExecution", "postToolUse")
    hook = {"command": _COMMAND.format(flags=""), "timeout": 10}
    return dict.fromkeys((*events, "postToolUseFailure", "stop", "sessionEnd"), hook)


def _copilot() -> dict[str, dict[str, Any]]:
    def hook(event: str) -> dict[str, Any]:
        matcher = {"matcher": "bash|edit|create|apply_patch"} if event == "preToolUse" else {}
        command = _COMMAND.format(flags=f" --host copilot --event {event}")
        return {"type": "command", **matcher, "bash": command, "timeoutSec": 10}

    unused = ("stop", "userPromptSubmit", "postToolUseFailure")
    return {event: hook(event) for event in HOSTS["copilot"].events if event not in unused}


_LIFECYCLE = dict.fromkeys(("SessionStart", "SubagentStart", "PreCompact", "Stop"), "")
_GEMINI_TOOLS = {"BeforeTool": "run_shell_command", "AfterTool": ""}

HOST_FILES = {
    "claude-code": HostFiles(
        instructions="CLAUDE.md",
        skills=".claude/skills",
        hooks_file=".claude/settings.json",
        hooks={
            **_grouped(
                {**_LIFECYCLE, "PreToolUse": "Bash|Edit|Write|NotebookEdit", "PostToolUseFailure": "Bash"}, timeout=10
            ),
            **_grouped({"SessionEnd": ""}),
        },
        mcp_file=".mcp.json",
        to_approve="trust the folder and approve the `quaderno` MCP server. Start it at the repository's root.",
    ),
    "codex": HostFiles(
        instructions="AGENTS.md",
        skills=".agents/skills",
        hooks_file=".codex/hooks.json",
        hooks={
            **_grouped({**_LIFECYCLE, "PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash"}, timeout=10),
            **_grouped({"SessionEnd": ""}),
        },
        mcp_file=".codex/config.toml",
        to_approve="trust the project, then approve each hook in /hooks. Until then Codex skips them without a word.",
    ),
    "gemini": HostFiles(
        instructions="GEMINI.md",
        skills=".agents/skills",
        hooks_file=".gemini/settings.json",
        hooks=_grouped({**dict.fromkeys(HOSTS["gemini"].events, ""), **_GEMINI_TOOLS}, name="quaderno", timeout=10_000),
        mcp_file=".gemini/settings.json",
        to_approve="trust the folder. Start it at the repository's root.",
    ),
    "cursor": HostFiles(
        instructions="AGENTS.md",
        skills=".agents/skills",
        hooks_file=".cursor/hooks.json",
        hooks=_cursor(),
        is_versioned=True,
        mcp_file=".cursor/mcp.json",
        server={"type": "stdio", **SERVER},
        to_approve="trust the workspace, and enable the `quaderno` MCP server in the settings.",
    ),
    "copilot": HostFiles(
        instructions="AGENTS.md",
        skills=".agents/skills",
        hooks_file=".github/hooks/quaderno.json",
        hooks=_copilot(),
        is_versioned=True,
        mcp_file=".github/mcp.json",
        to_approve="trust the folder. For `copilot -p`, also set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true.",
    ),
    "generic": HostFiles(instructions="AGENTS.md"),
}
