"""Adding our hooks to lefthook, as a file of our own that the user's config extends."""

import shutil
import subprocess

from gitnotebook.checks.wiring import HOOKS, LEFTHOOK_EXTENSION, lefthook_config
from gitnotebook.git.repository import Repository
from gitnotebook.install.marks import portable_call, read_file
from gitnotebook.install.yaml_editing import YamlFile, remove_from_yaml
from gitnotebook.recording.transaction import Transaction

_ARGUMENTS = {"commit-msg": ' "{1}"'}


def _extension() -> bytes:
    lines = ["# Written by `git quaderno init`. The project's lefthook config extends it."]
    for hook in HOOKS:
        lines += [f"{hook}:", "  commands:", "    quaderno:", *["      use_stdin: true"] * (hook == "pre-push")]
        *call, last = portable_call(hook)
        lines += ["      run: >-", *(f"        {line}" for line in (*call, last + _ARGUMENTS.get(hook, "")))]
    return "\n".join(lines).encode() + b"\n"


def add_to_lefthook(transaction: Transaction) -> list[str]:
    """Returns the paths that changed."""
    path = lefthook_config(transaction.repository)
    original = read_file(transaction, path)
    files = {} if read_file(transaction, LEFTHOOK_EXTENSION) else {LEFTHOOK_EXTENSION: _extension()}
    if LEFTHOOK_EXTENSION.encode() not in original:
        config = YamlFile(path, original) if path.endswith((".yml", ".yaml")) else None
        if config:
            config.append("extends", LEFTHOOK_EXTENSION, [f"- {LEFTHOOK_EXTENSION}"])
        if config and config.is_faithful:
            files[path] = config.content
        else:
            transaction.notices.append(
                f'Add "{LEFTHOOK_EXTENSION}" to the `extends` list in {path}, then run: lefthook install'
            )
    for name, content in files.items():
        transaction.write(name, content)
        transaction.stage([name])
    return list(files)


def install_lefthook(repository: Repository) -> bool:
    """Only a lefthook on PATH is run, never one that came with the repository."""
    if not shutil.which("lefthook"):
        return False
    return not subprocess.run(["lefthook", "install"], cwd=repository.root, capture_output=True, check=False).returncode


def remove_from_lefthook(transaction: Transaction) -> list[str]:
    path = lefthook_config(transaction.repository)
    changed = remove_from_yaml(transaction, path) if path else []
    is_in_use = bool(path) and LEFTHOOK_EXTENSION.encode() in read_file(transaction, path)
    if read_file(transaction, LEFTHOOK_EXTENSION) and not is_in_use:
        transaction.replace_or_remove(LEFTHOOK_EXTENSION, None)
        changed.append(LEFTHOOK_EXTENSION)
    return changed
