"""Adding our hooks to the user's pre-commit framework."""

import os
import subprocess
import sys
from contextlib import suppress

import yaml

from gitnotebook.checks.wiring import FRAMEWORK_CONFIG, FRAMEWORK_IDS, HOOKS, framework_config_names
from gitnotebook.errors import RefusedError
from gitnotebook.git.repository import Repository
from gitnotebook.install.yaml_editing import YamlFile
from gitnotebook.recording.transaction import Transaction

# `verbose`, or the framework would hide the line that says the tool is missing.
_ENTRY = """\
    - id: {id}
      name: {name}
      entry: >-
        sh -c 'tool=$(git config quaderno.program); test -x "$tool" || tool=$(command -v git-quaderno) ||
        {{ echo "quaderno: the check did not run: git-quaderno is missing. See .quaderno/README.md"; exit 0; }};
        "$tool" hook {hook} "$@"; test $? != 10' --
      language: system
      stages: [{hook}]
      always_run: true
      pass_filenames: {takes_file}
      verbose: true"""


def _repository_lines(hooks: list[str]) -> list[str]:
    entries = (
        _ENTRY.format(
            id=FRAMEWORK_IDS[hook],
            name=FRAMEWORK_IDS[hook].replace("-", " "),
            hook=hook,
            takes_file=str(hook == "commit-msg").lower(),
        )
        for hook in hooks
    )
    return "\n".join(["- repo: local", "  hooks:", *entries]).split("\n")


def add_to_config(transaction: Transaction) -> list[str]:
    """Returns the config's path if it had to change."""
    original = b""
    with suppress(FileNotFoundError), open(transaction.location(FRAMEWORK_CONFIG), "rb") as file:
        original = file.read()
    config = YamlFile(FRAMEWORK_CONFIG, original)
    key = "default_install_hook_types"
    types = config.data.get(key)
    installed = types if isinstance(types, list) else ["pre-commit"]
    if "commit-msg" not in installed and "default_stages" not in config.data and _has_unstaged_hooks(config):
        # A hook that names no stage runs at every installed one, so theirs would now also run on each message.
        stages = [*map(str, installed), "manual"]
        config.add_key("default_stages", stages, [f"default_stages: [{', '.join(stages)}]"], before="repos")
    if key not in config.data:
        config.add_key(key, list(HOOKS), [f"{key}: [{', '.join(HOOKS)}]"], before="repos")
    for hook in (hook for hook in HOOKS if hook not in (config.data[key] or ())):
        config.append(key, hook, [f"- {hook}"])
    lines = _repository_lines([hook for hook in HOOKS if not framework_config_names(transaction.repository, hook)])
    if len(lines) > 2:
        config.append("repos", yaml.safe_load("\n".join(lines))[0], lines)
    if not config.is_faithful:
        by_hand = "\n".join([f"{key}: [{', '.join(HOOKS)}]", "repos:", *_repository_lines(list(HOOKS))])
        fix = f"Merge this into it by hand, then run `git quaderno init` again:\n\n{by_hand}"
        raise RefusedError(f"cannot add to {FRAMEWORK_CONFIG} without changing the rest of it", fix)
    if config.content == original:
        return []
    transaction.write(FRAMEWORK_CONFIG, config.content)
    transaction.stage([FRAMEWORK_CONFIG])
    return [FRAMEWORK_CONFIG]


def _has_unstaged_hooks(config: YamlFile) -> bool:
    try:
        return any("stages" not in hook for entry in config.data.get("repos") or () for hook in entry["hooks"])
    except (KeyError, TypeError):
        return False  # the framework reports a config of the wrong shape itself


def install_framework(repository: Repository) -> None:
    types = [word for hook in HOOKS for word in ("--hook-type", hook)]
    command = [sys.executable, "-P", "-m", "pre_commit", "install", *types]
    result = subprocess.run(command, cwd=repository.root, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RefusedError(f"`pre-commit install` failed: {(result.stdout + result.stderr).strip()}")
    # The config is committed, so the path of this install goes where only this clone sees it.
    program = os.path.abspath(sys.argv[0])
    if os.path.basename(program) == "git-quaderno":
        repository.git("config", "--local", "quaderno.program", program)
