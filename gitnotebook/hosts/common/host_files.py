"""What `init --agent` puts in a host's project files. Those files get committed, so nothing here holds a local path."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SERVER = {"command": "git", "args": ["quaderno", "mcp"]}


class HostFiles:
    """The project files of one host, as paths from the repository's root, and the entries that we add to them."""

    def __init__(
        self,
        *,
        instructions: str = "",
        fallback_instructions: str = "",
        skills: str = "",
        hooks_file: str = "",
        local_hooks_file: str = "",
        hooks: dict[str, dict[str, Any]] | None = None,
        is_versioned: bool = False,
        mcp_file: str = "",
        server: dict[str, Any] = SERVER,
        to_approve: str = "",
    ) -> None:
        self.instructions = instructions
        # The host reads this file only while `instructions` does not exist.
        self.fallback_instructions = fallback_instructions
        self.skills = skills
        self.hooks_file = hooks_file
        # The host also reads this one, which is meant to stay out of git.
        self.local_hooks_file = local_hooks_file
        # There is one entry for each event, under the host's name for it.
        self.hooks = hooks or {}
        # The hooks file of such a host must say `"version": 1`.
        self.is_versioned = is_versioned
        self.mcp_file = mcp_file
        self.server = server
        # This tells the user what only they can do to finish the set-up.
        self.to_approve = to_approve

    @property
    def skill_file(self) -> str:
        return self.skills and f"{self.skills}/quaderno/SKILL.md"

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.hooks_file, self.mcp_file, self.instructions, self.skill_file))))

    @property
    def untracked(self) -> HostFiles:
        """Keep the little that a private set-up needs. It hides no file that the project may yet want to commit."""
        if not self.hooks_file:
            return self
        is_in_own_folder = self.mcp_file.partition("/")[0] == self.hooks_file.partition("/")[0]
        return HostFiles(
            hooks_file=self.local_hooks_file or self.hooks_file,
            hooks=self.hooks,
            is_versioned=self.is_versioned,
            mcp_file=self.mcp_file if is_in_own_folder else "",
            server=self.server,
            to_approve=self.to_approve if is_in_own_folder else "trust the folder.",
        )


def hook_command(*flags: str) -> str:
    """Return the shell command that calls our hook.

    It never fails. Some hosts take any failure for a denial, which would stop every tool call of a teammate who
    lacks the tool.
    """
    return " ".join(["git quaderno hook", *flags, "2>/dev/null || true"])


def hook_group(matcher: str = "", **settings: object) -> dict[str, Any]:
    """Return one event's entry, for the hosts that group their handlers under a pattern of tool names."""
    handlers = [{"type": "command", "command": hook_command(), **settings}]
    if matcher:
        return {"matcher": matcher, "hooks": handlers}
    return {"hooks": handlers}
