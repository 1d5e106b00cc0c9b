"""`init --agent`: a host's hooks, MCP registration, instruction block and skill; and checking and undoing them."""

import json
import os
import re
from collections.abc import Iterator
from importlib.resources import files

import tomlkit

from gitnotebook.errors import UnreadableError
from gitnotebook.format.config_parser import parse_toml
from gitnotebook.format.decoding import decode
from gitnotebook.format.document import apply_edits, lines_of
from gitnotebook.format.formatters import letters_shown
from gitnotebook.gate.wiring import read_project_file
from gitnotebook.git.repository import Repository
from gitnotebook.install.agent_hosts import HOST_FILES, SERVER, HostFiles
from gitnotebook.install.json_settings import JsonSettings
from gitnotebook.install.marks import read_file
from gitnotebook.recording.transaction import Transaction

_BEGIN = "<!-- git-quaderno begin -->"
_END = "<!-- git-quaderno end -->"
# In JSON or in TOML, however it is spaced and quoted.
_SERVER_KEY = r"""(?m)"quaderno"\s*:|servers["']?\s*\.\s*["']?quaderno|^\s*quaderno\s*[=.]"""
_BLOCK = """\
## The project's notebook

This project keeps its state, handovers and field notes in `.quaderno/`.

- Unless a briefing that starts with `QUADERNO` is already in your context, run `git quaderno boot` first, and
  again after a compaction.
- Commit with `git quaderno commit -m MSG --next 'STEP'`. A commit that records nothing is refused.
- If the command is missing, `.quaderno/README.md` says how to do without it."""


def _skill_path(host: HostFiles) -> str:
    return f"{host.skills}/quaderno/SKILL.md"


def _skill() -> bytes:
    return (files("gitnotebook.install") / "templates/SKILL.md").read_bytes()


def _real(repository: Repository, path: str) -> str:
    """CLAUDE.md is often a link to AGENTS.md. A link that leaves the repository stays, and is refused."""
    target = os.path.relpath(os.path.realpath(repository.path(path)), repository.root)
    return target if repository.holds(path) else path


def _with_block(path: str, content: bytes, block: list[str]) -> bytes:
    """With no lines, the block is taken out, along with the blank line that came with it."""
    source = lines_of(path, content)
    stripped = [line.strip() for line in source]
    lines = [_BEGIN, "", *block, "", _END] if block else []
    if _BEGIN not in stripped:
        gap = [""] if lines and source and stripped[-1] else []
        return apply_edits(content, [(len(source), len(source), [*gap, *lines])])
    start = stripped.index(_BEGIN)
    if _END not in stripped[start:]:
        raise UnreadableError(path, start + 1, "unclosed", "our block has lost its end mark", f"Put {_END} after it.")
    end = stripped.index(_END, start) + 1
    if block and _has_same_words("\n".join(source[start + 1 : end - 1]), "\n".join(block)):
        return content
    if not block and start > 0 and not stripped[start - 1]:
        start -= 1
    elif not block and start == 0 and stripped[end : end + 1] == [""]:
        end += 1
    return apply_edits(content, [(start, end, lines)])


def _has_same_words(present: str, ours: str) -> bool:
    """What a formatter has been over is still ours, and writing it afresh would only undo the formatter's work."""
    return letters_shown(present) == letters_shown(ours)


def _has_codex_server(path: str, content: bytes) -> bool:
    servers = parse_toml(path, decode(path, content)).get("mcp_servers")
    return isinstance(servers, dict) and "quaderno" in servers


def _with_codex_server(path: str, content: bytes) -> bytes:
    if _has_codex_server(path, content):
        return content
    lines = ["[mcp_servers.quaderno]", *(f"{key} = {json.dumps(value)}" for key, value in SERVER.items())]
    end = len(content.splitlines())
    added = apply_edits(content, [(end, end, lines)])
    parse_toml(path, decode(path, added))
    return added


def _without_codex_server(path: str, content: bytes) -> bytes:
    """The whole table goes, with any key that someone added to it."""
    if not _has_codex_server(path, content):
        return content
    document = tomlkit.parse(decode(path, content))
    del document["mcp_servers"]["quaderno"]
    return apply_edits(content, [(0, len(content.splitlines()), tomlkit.dumps(document).splitlines())])


def add_agent(transaction: Transaction, name: str) -> list[str]:
    """Returns the paths that changed."""
    host, repository, changed = HOST_FILES[name], transaction.repository, []

    def read(path: str) -> bytes:
        return read_file(transaction, _real(repository, path))

    def save(path: str, content: bytes) -> None:
        if content != read(path):
            transaction.write_shared(_real(repository, path), content)
            changed.append(_real(repository, path))

    if host.hooks_file:
        settings = JsonSettings(host.hooks_file, read(host.hooks_file))
        if host.is_versioned:
            settings.data.setdefault("version", 1)
        settings.add_hooks(host.hooks)
        save(host.hooks_file, settings.content)
    if host.mcp_file.endswith(".toml"):
        save(host.mcp_file, _with_codex_server(host.mcp_file, read(host.mcp_file)))
    elif host.mcp_file:
        settings = JsonSettings(host.mcp_file, read(host.mcp_file))
        settings.add_server(host.server)
        save(host.mcp_file, settings.content)
    block, present = _BLOCK.split("\n"), read(host.instructions)
    # Claude Code reads AGENTS.md only while there is no CLAUDE.md, so making one must not hide it.
    if name == "claude-code" and _with_block("AGENTS.md", read("AGENTS.md"), []).strip():
        has_import = re.search(rf"{_BEGIN}\s*@AGENTS".encode(), present)
        block = ["@AGENTS.md", "", *block] if has_import or not _with_block("CLAUDE.md", present, []).strip() else block
    save(host.instructions, _with_block(host.instructions, present, block))
    if host.skills and not read(_skill_path(host)):
        save(_skill_path(host), _skill())
    return list(dict.fromkeys(changed))


def remove_agents(transaction: Transaction) -> list[str]:
    repository, changed = transaction.repository, []

    def present(*paths: str) -> Iterator[tuple[str, bytes]]:
        for path in (_real(repository, path) for path in paths if path):
            if "quaderno" in read_project_file(repository, path):
                yield path, read_file(transaction, path)

    def save(path: str, before: bytes, after: bytes) -> None:
        if after != before:
            transaction.replace_or_remove(path, after if after.strip() else None)
            changed.append(path)

    for host in HOST_FILES.values():
        for path, content in present(host.hooks_file, host.mcp_file):
            if path.endswith(".toml"):
                save(path, content, _without_codex_server(path, content))
                continue
            settings = JsonSettings(path, content)
            settings.remove_hooks()
            settings.remove_server()
            save(path, content, b"" if settings.data in ({}, {"version": 1}) else settings.content)
        for path, content in present(host.instructions):
            save(path, content, _with_block(path, content, []))
        for path, content in present(host.skills and _skill_path(host)):
            if _has_same_words(content.decode(errors="replace"), _skill().decode()):
                save(path, content, b"")
    return list(dict.fromkeys(changed))


def missing_parts(repository: Repository, name: str) -> list[str] | None:
    """What a host's set-up lacks; None if the host is not set up at all."""
    host = HOST_FILES[name]

    def text(path: str) -> str:
        return read_project_file(repository, path)

    if "quaderno" not in text(host.hooks_file) + text(host.mcp_file):
        return None
    try:
        hooked = JsonSettings(host.hooks_file, text(host.hooks_file).encode()).hooked_events()
    except UnreadableError as error:
        return [f"valid settings in {host.hooks_file} (line {error.finding.line})"]
    unhooked = [event for event in host.hooks if event not in hooked]
    lacks = {
        "hooks that may run (`disableAllHooks` is set)": bool(
            re.search(r'"disableAllHooks":\s*true', text(host.hooks_file))
        ),
        f"the hooks for {', '.join(unhooked)}": bool(unhooked),
        f"the MCP server in {host.mcp_file}": not re.search(_SERVER_KEY, text(host.mcp_file)),
        f"the block in {host.instructions}": _BEGIN not in text(host.instructions),
        f"the skill {_skill_path(host)}": not text(_skill_path(host)),
    }
    return [part for part, is_lacking in lacks.items() if is_lacking]
