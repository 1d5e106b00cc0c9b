"""`check` and `hook`."""

import time

import click

from gitnotebook.checks.staged import StagedCommit
from gitnotebook.checks.validation import check_work_tree
from gitnotebook.cli.base import Command, examples, json_option
from gitnotebook.cli.hooks import run_hook
from gitnotebook.cli.output import say, say_findings, say_json
from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.text import count


@click.command(cls=Command, epilog=examples("check", "check --staged --json"))
@click.option("--staged", is_flag=True, help="Check only the staged changes, as the hook does.")
@json_option
def check(staged: bool, as_json: bool) -> int:
    """Validate the notebook, and give a fix for each problem.

    Exits 1 if there is an error. Warnings alone do not fail it.
    """
    repository = Repository()
    if staged:
        repository.require_work_tree()
        commit = StagedCommit(repository)
        commit.store.require("the index")
        findings, checked = commit.findings(), "The staged notebook changes are valid"
    else:
        store, position = open_at(repository)
        findings = check_work_tree(store, position, time.time())
        checked = (
            f"The notebook is valid: {count(len(store.handovers), 'handover')}, {count(len(list(store.notes)), 'note')}"
        )
    errors = sum(finding.is_error for finding in findings)
    if as_json:
        say_json({"ok": not errors, "findings": [finding._asdict() for finding in findings]})
    else:
        say_findings(findings)
        warnings = f", with {count(len(findings) - errors, 'warning')}" if len(findings) > errors else ""
        say((f"{count(errors, 'error')}{warnings}.", "red") if errors else (f"{checked}{warnings}.", "green"))
    return 1 if errors else 0


@click.command(cls=Command, epilog=examples('hook commit-msg "$1"'))
@click.argument("name", type=click.Choice(["pre-commit", "commit-msg"]))
@click.argument("arguments", nargs=-1)
def hook(name: str, arguments: tuple[str, ...]) -> int:
    """What git's hooks call; `init` wires it.

    Exits 10 to refuse a commit. Any other failure is ours, and should not stop git.
    """
    return run_hook(name, list(arguments))
