"""What `doctor` says of the agent hosts: in the project, for the user, and in hosted sandboxes."""

import os
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from gitnotebook.errors import MissingExtraError
from gitnotebook.gate.wiring import read_project_file, read_script
from gitnotebook.git.repository import Repository
from gitnotebook.git.siblings import siblings_of
from gitnotebook.hosts.common.host_files import HostFiles
from gitnotebook.install.agents import HOST_FILES, missing_parts
from gitnotebook.install.diagnosis import INIT, Diagnosis
from gitnotebook.install.sandboxes import SCRIPT, is_pinned, joined_sandboxes
from gitnotebook.install.user_agents import user_files
from gitnotebook.store.store import Store

MCP_FIX = MissingExtraError("the MCP server", "mcp").fix


def diagnose_hosts(store: Store) -> Iterator[Diagnosis]:
    yield from _in_project(store)
    for name, host in user_files().items():
        if lacks := missing_parts(host, read_script):
            yield Diagnosis(
                "warning", name, f"for your user, it lacks {'; '.join(lacks)}", f"{INIT} --agent {name} --user"
            )
        elif lacks is not None:
            yield Diagnosis("ok", name, f"set up for your user, in {host.hooks_file}")
    yield from _sandboxes(store)


def _main_checkout(repository: Repository) -> str:
    is_linked = repository.git_dir != repository.common_dir
    mains = (each.root for each in siblings_of(repository) if each.worktree.git_dir == repository.common_dir)
    return next(mains, "") if is_linked else ""


def _text_in_force(repository: Repository, host: HostFiles, path: str) -> str:
    main = _main_checkout(repository) if host.reads_main_checkout and path == host.hooks_file else ""
    return read_project_file(Repository(main) if main else repository, path)


def _in_project(store: Store) -> Iterator[Diagnosis]:
    repository, has_server = store.repository, False
    excluded = read_script(os.path.join(repository.common_dir, "info", "exclude")) if store.apart else ""
    for name, shared in HOST_FILES.items():
        host, fix = shared.untracked if store.apart else shared, f"{INIT} --agent {name}"
        lacks = missing_parts(host, partial(_text_in_force, repository, host))
        if main := host.reads_main_checkout and _main_checkout(repository):
            fix = f"It loads the main checkout's hooks, so run this in {main}: {fix}"
        if lacks is None and host.hooks_file:
            is_meant = f"git-quaderno begin\n/{host.hooks_file}\n" in excluded
            is_meant = is_meant or "quaderno" in read_project_file(repository, host.hooks_file)
            lacks = ["its hooks in this worktree"] if is_meant else None
        if lacks:
            yield Diagnosis("warning", name, f"it lacks {'; '.join(lacks)}", fix)
        elif lacks is not None:
            yield Diagnosis("ok", name, f"set up. What only you can do there: {host.to_approve}")
        has_server = has_server or (lacks is not None and bool(host.mcp_file))
    if has_server and find_spec("mcp") is None:
        yield Diagnosis("warning", "mcp", "the server is registered, but the `mcp` extra is not installed", MCP_FIX)


def _sandboxes(store: Store) -> Iterator[Diagnosis]:
    source, joined = store.config.install, joined_sandboxes(store.repository)
    for name, fault in joined.items():
        fix = f"{INIT} --sandbox {name}"
        if fault:
            yield Diagnosis("warning", name, f"in its sandbox, {fault}", fix)
        elif not source or not is_pinned(source):
            yield Diagnosis(
                "warning", name, "its sandbox has no pinned source to install from", f"{fix} --source URL@TAG"
            )
        else:
            yield Diagnosis("ok", name, f"its sandbox installs {source}")
    if not joined and store.repository.has_file(SCRIPT):
        text = f"no file here runs {SCRIPT}. That is right only for Codex, whose settings cannot be checked"
        yield Diagnosis("warning", "sandbox", text, f"{INIT} --sandbox KIND")
