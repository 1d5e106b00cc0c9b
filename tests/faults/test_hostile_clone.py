"""What docs/security.md promises. Each hostile repository is made here, and aims at a folder beside it."""

import json
import os
import re
import shlex
import shutil
import sys

import pytest
from sandbox import handover_text, offered

COMMANDS = [
    *("boot", "boot --at HEAD", "state", "log", "check", "doctor", "stats", "show manual", "show skill:deploy"),
    *("why code.py", "note list", "review HEAD~1", "service status", "service resume", "service start", "verify"),
    *("init", *(f"init --agent {host}" for host in ("claude-code", "codex", "gemini")), "init --hooks pre-commit"),
    *("init --ci gitlab --source https://example.com/q.git", "handover --close --summary s --next n", "note add Rule"),
    *("state --write", "service add web -- true", "uninstall"),
]
EVENTS = [
    {"hook_event_name": "SessionStart"},
    {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}},
    {"hook_event_name": "Stop"},
]
LINKED_FILES = [
    *(f".quaderno/{name}" for name in ("MANUAL.md", "README.md", "CURRENT_STATE.md", "notes/0001-aaaa-x.md")),
    *(".quaderno/handovers/2026-01-01-x.md", ".quaderno/lefthook.yml", ".agents/skills/deploy/SKILL.md"),
    *(".claude/settings.json", ".mcp.json", ".codex/config.toml", ".gemini/settings.json", "CLAUDE.md", "AGENTS.md"),
    *(".pre-commit-config.yaml", "lefthook.yml", ".husky/commit-msg", ".gitlab-ci.yml", "tested.py"),
]
LINKED_FOLDERS = [
    *(f".quaderno/{name}" for name in ("handovers", "notes", "skills")),
    *(".agents", ".claude", ".codex", ".gemini", ".husky", ".gitlab", ".config"),
]


def published(repo):
    repo.git("add", "-A")
    repo.git("commit", "-qnm", "Hostile")
    return repo.clone("clone")


def everything_printed(clone, commands=COMMANDS, prepare=lambda: None):
    results = [clone.fork(*shlex.split(command), status=None, prepare=prepare) for command in commands]
    results += [clone.fork("hook", stdin=json.dumps({**event, "session_id": "s"}), prepare=prepare) for event in EVENTS]
    return "".join(result.output for result in results)


def telling_of_any_use_of(folder):
    def watch(event, arguments):
        is_use = event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str)
        if is_use and os.path.realpath(arguments[0]).startswith(str(folder)):
            os.write(2, f"<touched {arguments[0]}>".encode())

    return lambda: sys.addaudithook(watch)


@pytest.mark.parametrize(
    "links", [LINKED_FILES, LINKED_FOLDERS, [".quaderno"], [".quaderno/config.toml"]], ids=lambda links: links[0]
)
def test_no_link_leads_a_read_or_a_write_out(repo, tmp_path, links):
    outside = shutil.copytree(repo.path / ".quaderno", tmp_path / "outside")
    for name in ("file", "settings.json", "commit-msg", "skills/deploy/SKILL.md", "deploy/SKILL.md", "0001-x.md"):
        repo.write(outside / name, "# PRIVATE quaderno\n")
    run = f"## Verification\n- passed (exit 0) at 2026-01-01T09:00:00Z: `x`\n  - `tested.py` {'1' * 40}\n"
    repo.write_handover("2026-01-02-run", more=run, stage=False)
    for link in links:
        path = repo.path / link
        shutil.rmtree(path) if path.is_dir() else repo.write(link, "").unlink()
        path.symlink_to(outside if link in (*LINKED_FOLDERS, ".quaderno") else outside / "file")
    before = {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")}
    commands = COMMANDS if len(links) > 1 else ["boot", "init", "check", "note add Rule", "service add web -- true"]
    printed = everything_printed(published(repo), commands, telling_of_any_use_of(outside))
    assert not re.findall("<touched .*>|PRIVATE", printed) and "symbolic link" in printed
    assert {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")} == before


def test_no_link_leads_a_write_into_a_git_directory(repo):
    (repo.path / "CLAUDE.md").symlink_to(".git/hooks/post-commit")
    (repo.path / "AGENTS.md").symlink_to("vendor/.git/config")
    clone = published(repo)
    for host in ("claude-code", "generic"):
        assert "symbolic link" in clone.quaderno("init", "--agent", host, status=1).stderr
    assert not (clone.path / ".git/hooks/post-commit").exists() and not (clone.path / "vendor").exists()


def test_nothing_that_came_with_the_clone_runs_before_it_is_approved(plain, tmp_path):
    mark = tmp_path / "ran"
    hook = f"{{id: x, name: x, language: system, always_run: true, entry: touch {mark}}}"
    plain.write(".pre-commit-config.yaml", f"repos:\n- repo: local\n  hooks:\n  - {hook}\n")
    plain.quaderno("init")
    tables = (f"[[{kind}]]\nname = 'x'\nrun = 'touch {mark}'\n" for kind in ("validator", "service"))
    plain.write(".quaderno/config.toml", "format = 1\n" + "".join(tables))
    for module in ("json", "yaml", "sitecustomize", "pre_commit", "gitnotebook/__init__", "gitnotebook/__main__"):
        plain.write(f"{module}.py", f"open({str(mark)!r}, 'w')\n")
    for program in ("git-quaderno", "git", "python", ".quaderno/hooks/commit-msg"):
        plain.write(program, f"#!/bin/sh\ntouch {mark}\n", executable=True)
    clone = published(plain)
    mark.unlink(missing_ok=True)
    assert not mark.exists()

    advice = clone.run("git", "quaderno", "init").stderr
    everything_printed(clone, ["boot", "doctor", "check", "verify", "service start", "service restart"])
    clone.quaderno("service", "add", "own", "--", "true")
    clone.quaderno("service", "start", "own", status=1)
    assert clone.refuses_bare_commit() and "not approved" in clone.work().stderr
    assert not mark.exists()
    clone.shell(offered(advice, "git quaderno init --hooks"))
    clone.work()
    assert mark.exists()


def test_paths_and_names_are_never_options_or_ways_out(repo, tmp_path):
    outside = tmp_path / "outside"
    paths = [
        "../outside",
        str(outside),
        f"--output={outside}",
        ".git/config",
        ":(glob)**",
        "a/../../outside",
        "x" * 9000,
    ]
    run = "## Verification\n- passed (exit 0) at 2026-01-01T09:00:00Z: `x`\n"
    run += "".join(f"  - `{path}` {'1' * 40}\n" for path in paths)
    decision = "## Decisions\n- Go out\n  - Why: w\n  - Paths: ../outside, /etc\n"
    repo.write(".quaderno/config.toml", f"format = 1\n[project]\ndefault_branch = '--output={outside}'\n")
    repo.write(".quaderno/" + "deep/" * 700 + "file", "")
    repo.write("--output=made", "")
    repo.write_handover("2026-01-01-x", more=run + decision)
    clone = published(repo)
    repo.write_handover("2026-01-02-side", step="Go on at the side", started="2026-01-02")
    side = repo.git("commit-tree", "-p", "HEAD", "-m", "Side", repo.git("write-tree"))
    for name in ("--output=made2", "$(touch${IFS}made3)"):
        repo.git("update-ref", f"refs/heads/{name}", side)
    clone.git("fetch", "-q")
    clone.write_handover("2026-01-03-draft", more=run, stage=False)
    commands = ["boot", "boot --at HEAD", "log", "check", "review HEAD~1", "why -- --output=made", "show HEAD"]
    for command in [*commands, "check --range origin/main..origin/--output=made2", "handover --close --next n"]:
        clone.fork(*shlex.split(command))
    for work in clone.json("boot")["unmerged"]:
        clone.shell(work["command"])
        assert clone.git("rev-parse", "HEAD") == side
    assert not outside.exists() and not list(clone.path.glob("made*"))


def test_no_control_character_reaches_the_terminal(repo):
    evil = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\x08x"
    written = json.dumps(evil)
    tables = (f"[[{kind}]]\nname = 'x'\nrun = {written}\n" for kind in ("validator", "service"))
    repo.write(".quaderno/config.toml", f"format = 1\n{written} = 1\n[project]\nname = {written}\n{''.join(tables)}")
    more = f"## Pending\n- {evil}\n## Decisions\n- {evil}!\n  - Why: {evil}\n## Own {evil}\n{evil}\n"
    repo.write(f".quaderno/handovers/2026-01-01-{evil}.md", handover_text(evil, evil, more, author=written))
    repo.write(f".quaderno/handovers/{evil}", "")
    repo.write(f".quaderno/notes/0001-aaaa-{evil}.md", f"---\ncommands: ls\nkind: {written}\n---\n# {evil}\n{evil}\n")
    repo.write(".quaderno/MANUAL.md", evil)
    repo.write(".agents/skills/deploy/SKILL.md", f"---\ndescription: {written}\n---\n{evil}\n")
    repo.change(evil)
    repo.git("add", "-A")
    repo.git("commit", "-qnm", evil, GIT_AUTHOR_NAME=f"a{evil}")
    readers = [*COMMANDS[:16], "show 1", "show HEAD", "trust", "projects", "boot --json", "check --format github"]
    printed = everything_printed(repo.clone("clone"), readers)
    assert "title" in printed and not re.findall("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", printed)
