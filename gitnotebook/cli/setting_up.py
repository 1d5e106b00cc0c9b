"""`trust`, `doctor` and `uninstall`."""

import click

from gitnotebook.cli.base import Command, examples, has_terminal, json_option
from gitnotebook.cli.output import say, say_json
from gitnotebook.cli.reports import report_notices
from gitnotebook.errors import RefusedError
from gitnotebook.git.repository import Repository
from gitnotebook.install import setup
from gitnotebook.install.doctor import diagnose
from gitnotebook.local.trust import Trust
from gitnotebook.store.sources import index_source
from gitnotebook.store.store import work_tree_store
from gitnotebook.text import count

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


@click.command(cls=Command, epilog=examples("trust", "trust --yes", "trust --revoke"))
@click.option("--yes", is_flag=True, help="Approve without asking. With no terminal, nothing else approves.")
@click.option("--revoke", is_flag=True, help="Withdraw every approval.")
def trust(yes: bool, revoke: bool) -> None:
    """Show the config's commands, and approve them for this clone.

    None runs before that, and a changed command needs approving again. QUADERNO_TRUST=1 approves them all, for CI
    and throwaway sandboxes.
    """
    repository = Repository()
    store, approvals = work_tree_store(repository).require(), Trust(repository)
    if revoke:
        approvals.revoke()
        say("No command is approved now.")
        return
    # The hooks read the staged config, and `verify` the one in the work tree.
    configs = store.of(index_source(repository)).config, store.config
    names = {validator.run: validator.name for config in configs for validator in config.validators}
    names |= {command: f"service {service.name}" for service in store.config.services for command in service.commands}
    waiting = [command for command in names if not approvals.is_stored(command)]
    for command, name in names.items():
        say((name, "bold"), (" (new)", "yellow") if command in waiting else (" (approved)", "dim"))
        for line in command.split("\n"):
            # Nothing in it may be hidden from the person who approves it.
            say("  $ ", "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line))
    if not waiting:
        say("Nothing waits for approval." if names else "The config declares no command.")
        return
    if not yes and not has_terminal():
        fix = "If you are an agent, show your user these commands and ask. They approve with: git quaderno trust --yes"
        raise RefusedError("nothing was approved, because there is no terminal on which to ask", fix)
    if not yes and not click.confirm("Let these run on this machine?"):
        raise RefusedError("nothing was approved")
    approvals.approve(waiting)
    say(f"Approved {count(len(waiting), 'command')} for this clone.")


@click.command(cls=Command, epilog=examples("doctor", "doctor --json"))
@json_option
def doctor(as_json: bool) -> int:
    """Check the whole set-up in this checkout, and give a fix for each finding.

    Exits 1 only if the gate is not really active, or the notebook is invalid.
    """
    diagnoses = diagnose(Repository())
    is_well = all(diagnosis.level != "error" for diagnosis in diagnoses)
    if as_json:
        say_json({"ok": is_well, "checks": [diagnosis._asdict() for diagnosis in diagnoses]})
    for level, subject, text, fix in () if as_json else diagnoses:
        say((f"{level:<8}", _COLOURS[level]), (f"{subject}: ", "bold"), text)
        if fix:
            say("        Fix: ", fix)
    return 0 if is_well else 1


@click.command(cls=Command, epilog=examples("uninstall"))
def uninstall() -> None:
    """Take out the hooks, agent set-up and CI jobs that init added, and put back what was there.

    The notebook stays.
    """
    transaction, undone = setup.uninstall(Repository())
    say(("Uninstalled. The notebook is untouched." if undone else "There was nothing to take out.", "bold"))
    for line in undone:
        say(f"  {line}")
    report_notices(transaction)
    if transaction.staged:
        say("The changes to committed files are staged. Commit them to take the hooks out for everyone.")
