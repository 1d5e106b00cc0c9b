"""`git quaderno init`: make the notebook if there is none, and wire the hooks."""

import os
from typing import NamedTuple

from gitnotebook.checks.wiring import FRAMEWORK_CONFIG, HOOKS, framework_config_names, is_wired
from gitnotebook.errors import RefusedError
from gitnotebook.git.repository import Repository
from gitnotebook.install.framework import add_to_config, install_framework
from gitnotebook.install.native_hooks import (
    has_native_hooks,
    install_native_hooks,
    is_private_hooks_folder,
    remove_native_hooks,
)
from gitnotebook.install.scaffold import create_notebook
from gitnotebook.install.source import checked_source
from gitnotebook.notebook.layout import CONFIG
from gitnotebook.recording.transaction import Transaction, writing


class SetUp(NamedTuple):
    """`hooks` is how they are wired: "native", "pre-commit", "your own scripts", or empty if they are not."""

    transaction: Transaction
    is_new: bool
    written: list[str]
    hooks: str


def set_up(repository: Repository, project: str = "", source: str = "", hooks: str | None = "") -> SetUp:
    """With `hooks` empty the way is chosen, and with None no hook is touched."""
    source = checked_source(source) if source else ""
    with writing(repository, needs_notebook=False) as transaction:
        store = transaction.store
        if not store.exists and CONFIG in transaction.position.committed_files:
            fix = "Bring it back: git sparse-checkout add .quaderno, or git checkout HEAD -- :/.quaderno"
            raise RefusedError("the notebook is committed, but is missing from the work tree", fix)
        store.require_known_format()
        way = _usual_way(transaction) if hooks == "" else hooks
        written = add_to_config(transaction) if way == "pre-commit" else []
        written += create_notebook(transaction, project, source)
    try:
        wired = _wire(transaction, way) if way else ""
    except (OSError, RefusedError) as error:
        cause = error.problem if isinstance(error, RefusedError) else f"{error.filename}: {error.strerror}"
        transaction.notices.append(f"The hooks are not wired: {cause}")
        wired = ""
    return SetUp(transaction, not store.exists, written, wired)


def _usual_way(transaction: Transaction) -> str:
    """The framework where it is in use, unless the project committed its notebook without it."""
    repository = transaction.repository
    if not os.path.isfile(repository.path(FRAMEWORK_CONFIG)) or repository.setting("core.hookspath"):
        return "native"
    has_chosen = has_native_hooks(repository) or CONFIG in transaction.position.committed_files
    return "native" if has_chosen and not framework_config_names(repository, "commit-msg") else "pre-commit"


def _wire(transaction: Transaction, way: str) -> str:
    repository = transaction.repository
    if not is_private_hooks_folder(repository):
        if is_wired(repository, "commit-msg"):
            return "your own scripts"
        lines = (f'  {hook}: git-quaderno hook {hook} "$@"; test $? != 10 || exit 1' for hook in HOOKS)
        shared = f"git runs the hooks in {repository.hooks_dir}, which is not this clone's own"
        raise RefusedError("\n".join([f"{shared}. Add a line to each of these scripts there:", *lines]))
    if way == "native":
        transaction.notices += install_native_hooks(repository)
    else:
        install_framework(repository)
        remove_native_hooks(repository)
    return way
