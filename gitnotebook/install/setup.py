"""`git quaderno init` and `uninstall`."""

import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from gitnotebook.errors import GitError, RefusedError
from gitnotebook.format.formatters import MDFORMAT_FIX
from gitnotebook.gate.wiring import (
    COMMIT_HOOKS,
    FORMAT_SETTING,
    FRAMEWORK_CONFIG,
    HOOKS,
    OUR_MARK,
    framework_config_names,
    is_husky,
    is_wired,
    lefthook_config,
    manager_of,
    read_script,
    wired_through,
)
from gitnotebook.git.repository import Repository
from gitnotebook.install import framework
from gitnotebook.install.agents import add_agent, remove_agents
from gitnotebook.install.ci import add_ci, forges_set_up, remove_ci
from gitnotebook.install.lefthook import add_to_lefthook, install_lefthook, remove_from_lefthook
from gitnotebook.install.native_hooks import (
    has_earlier_hooks,
    has_native_hooks,
    install_native_hooks,
    is_private_hooks_folder,
    remove_native_hooks,
)
from gitnotebook.install.scaffold import create_notebook
from gitnotebook.install.shared_scripts import add_to_scripts, remove_from_scripts, script_lines, scripts_folder
from gitnotebook.install.source import checked_source, installed_source
from gitnotebook.local.trust import Trust
from gitnotebook.model.layout import CONFIG, FORMAT
from gitnotebook.recording.state_merging import forget_state_file_merging, keep_state_file_whole
from gitnotebook.recording.transaction import Transaction, writing
from gitnotebook.store.projects import register, unregister


class SetUp(NamedTuple):
    """`hooks` is what the gate is wired through, or empty if it is not."""

    transaction: Transaction
    is_new: bool
    written: list[str]
    hooks: str


def set_up(
    repository: Repository,
    project: str = "",
    source: str = "",
    hooks: str | None = "",
    forges: Sequence[str] = (),
    agents: Sequence[str] = (),
) -> SetUp:
    """With `hooks` empty the way is chosen, and with None no hook is touched."""
    typed, source = source, checked_source(source) if source else ""
    with writing(repository, needs_notebook=False) as transaction:
        if source != typed:
            transaction.notices.append("The config is committed, so the credentials in --source are left out of it.")
        store = transaction.store
        if not store.exists and CONFIG in transaction.position.committed_files:
            store.require()
        store.require_known_format()
        if not source and not store.config.install and (forges or not store.exists):
            source = installed_source()
        # A new source also goes into the jobs that are already there.
        jobs = dict.fromkeys([*forges, *(forges_set_up(transaction) if source else ())])
        written = [path for name in jobs for path in add_ci(transaction, name, source or store.config.install)]
        written += (path for agent in agents for path in add_agent(transaction, agent))
        # In a committed file, pre-push is added only when it has work to do.
        needed = HOOKS if store.config.policy == "branch" else COMMIT_HOOKS
        way = None if hooks is None else _way(transaction, hooks)
        written += _add_to_committed_files(transaction, way, needed) if way else []
        written += create_notebook(transaction, project, source)
    register(repository)
    if warning := framework.formatter_warning(repository):
        transaction.notices.append(f"{warning}\n{MDFORMAT_FIX}")
    if way:
        _wire_this_clone(transaction, way, needed)
    return SetUp(
        transaction,
        not store.exists,
        list(dict.fromkeys(written)),
        wired_through(transaction.repository, "commit-msg") if way else "",
    )


def _way(transaction: Transaction, asked: str) -> str:
    repository = transaction.repository
    if not is_private_hooks_folder(repository) and not (
        asked == "pre-commit" and framework.runner(repository) == "prek"
    ):
        return "pre-commit" if framework.runner(repository) and not asked else "scripts"
    if asked:
        return asked
    if lefthook_config(repository):
        # Lefthook switches off any other script in a place that it takes, and ours keep such a script running.
        scripts = (os.path.join(repository.hooks_dir, hook) for hook in HOOKS)
        has_others = any(
            read_script(path) and OUR_MARK not in read_script(path) and manager_of(path) != "lefthook"
            for path in scripts
        )
        return "native" if has_others or has_earlier_hooks(repository) else "lefthook"
    if scripts_folder(repository):
        return "scripts"
    # The framework where it is in use, unless the project committed its notebook without it.
    is_committed = CONFIG in transaction.position.committed_files
    has_chosen = has_native_hooks(repository) or is_committed
    if not os.path.isfile(repository.path(FRAMEWORK_CONFIG)) or (
        repository.setting("core.hookspath") and not framework.runner(repository)
    ):
        return "native"
    if has_chosen and not framework_config_names(repository, "commit-msg"):
        return "native"
    if is_committed and not framework.runner(repository):
        # Every briefing in a fresh clone asks for `init`, which must not be what lets the repository's commands run.
        transaction.notices.append(
            f"The hooks in {FRAMEWORK_CONFIG} run the project's own commands, so they are left off in this clone.\n"
            "Once you have read it: git quaderno init --hooks pre-commit"
        )
        return "native"
    return "pre-commit"


def _add_to_committed_files(transaction: Transaction, way: str, needed: Sequence[str]) -> list[str]:
    if way == "pre-commit":
        return framework.add_to_config(transaction, needed)
    if way == "lefthook":
        return add_to_lefthook(transaction, needed)
    folder = scripts_folder(transaction.repository) if way == "scripts" else ""
    return add_to_scripts(transaction, folder, needed) if folder else []


def _wire_this_clone(transaction: Transaction, way: str, needed: Sequence[str]) -> None:
    """A failure is only a notice: the notebook is made, and `.git` may be read-only by design."""
    repository = transaction.repository
    keep_state_file_whole(repository)
    try:
        if way == "pre-commit":
            remove_native_hooks(repository)
            framework.install(repository, needed)
            repository.forget_config()
        elif way == "lefthook":
            install_lefthook(repository)
        # A manager that is not installed in this clone yet will take over from our scripts when it is.
        unmanaged = HOOKS if way == "native" else [hook for hook in needed if not _is_managed(repository, hook)]
        if unmanaged and is_private_hooks_folder(repository):
            transaction.notices += install_native_hooks(repository, unmanaged)
        # The committed files hold no path, so the one of this install goes where only this clone sees it.
        program = os.path.abspath(sys.argv[0])
        if way != "native" and os.path.basename(program) == "git-quaderno":
            repository.git("config", "--local", "quaderno.program", program)
        repository.git("config", "--local", FORMAT_SETTING, str(FORMAT))
        repository.forget_config()
    except (OSError, RefusedError, GitError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error.problem
        transaction.notices.append(f"The hooks are not wired: {cause}")
        return
    if unwired := [hook for hook in needed if not is_wired(repository, hook)]:
        transaction.notices.append(how_to_wire(repository, unwired))
    elif not is_wired(repository, "pre-push"):
        transaction.notices.append(
            "The gate on pushes is not wired. If you choose the `branch` policy, run init again."
        )


def _is_managed(repository: Repository, hook: str) -> bool:
    is_lefthooks = manager_of(os.path.join(repository.hooks_dir, hook)) == "lefthook"
    return is_lefthooks or wired_through(repository, hook) not in ("", "native")


def how_to_wire(repository: Repository, hooks: Sequence[str]) -> str:
    if is_husky(repository) and not os.path.isdir(repository.hooks_dir):
        return "The hooks are not wired: husky has not made its folder in this checkout. Run: npx husky"
    lines = [
        f"Not wired: {', '.join(hooks)}. Git runs the hooks in {repository.hooks_dir}, which are not ours to change."
    ]
    for hook in hooks:
        lines += [f"Add this at the top of an executable shell script there, named {hook}:", *script_lines(hook)]
    return "\n".join(lines)


def uninstall(repository: Repository) -> tuple[Transaction, list[str]]:
    """Returns what was undone. The notebook stays, and so do the local copies of uncommitted records."""
    with writing(repository, needs_notebook=False) as transaction:
        was_managed = framework_config_names(repository, "commit-msg")
        changed = [*framework.remove_from_config(transaction), *remove_from_lefthook(transaction)]
        changed += [*remove_from_scripts(transaction), *remove_ci(transaction), *remove_agents(transaction)]
    undone = [f"{'restored' if os.path.exists(repository.path(path)) else 'removed'} {path}" for path in changed]
    undone += remove_native_hooks(repository)
    if was_managed and not framework_config_names(repository, "commit-msg"):
        undone += framework.uninstall(repository)
        repository.forget_config()
    repository.git("config", "--local", "--remove-section", "quaderno", ok=(0, 128))
    forget_state_file_merging(repository)
    Trust(repository).revoke()
    unregister(repository)
    if remaining := [hook for hook in HOOKS if is_wired(repository, hook)]:
        transaction.notices.append(
            f"Still wired, by lines that init did not add: {', '.join(remaining)}. Remove them by hand."
        )
    return transaction, undone
