"""`init`."""

import click

from gitnotebook.checks.trust import Trust
from gitnotebook.cli.base import Command, examples
from gitnotebook.cli.output import say
from gitnotebook.cli.reports import report_notices
from gitnotebook.git.repository import Repository
from gitnotebook.install.setup import set_up
from gitnotebook.notebook.layout import CONFIG, MANUAL

_WIRED = {
    "native": "as scripts in git's hooks folder",
    "pre-commit": "through the pre-commit framework",
    "script": "through your own scripts",
}


@click.command(
    cls=Command,
    epilog=examples(
        "init",
        "init --project upload-gateway --hooks pre-commit",
        "init --ci github --source git+https://example.com/git-quaderno.git",
    ),
)
@click.option("--project", default="", metavar="NAME", help="The project's name. By default, the folder's.")
@click.option(
    "--hooks",
    type=click.Choice(["native", "pre-commit"]),
    help="How to wire the hooks. By default through the hook manager in use, else as scripts.",
)
@click.option("--no-hooks", is_flag=True, help="Make the notebook, and wire no hook.")
@click.option("--source", default="", metavar="URL", help="Where others can install the tool from, for pip.")
@click.option(
    "--ci", "forge", type=click.Choice(["github", "gitlab"]), help="Add a job that checks and reviews requests."
)
def init(project: str, hooks: str | None, no_hooks: bool, source: str, forge: str | None) -> None:
    """Start a notebook, and wire the hooks of this clone.

    It is safe to run again, and it is what a fresh clone runs: git does not copy hooks.
    """
    if hooks and no_hooks:
        raise click.UsageError("--hooks and --no-hooks contradict each other.")
    transaction, is_new, written, wired = set_up(
        Repository(), project, source, None if no_hooks else hooks or "", forge or ""
    )
    say(("Started the notebook." if is_new else "The notebook is already here.", "bold"))
    for path in written:
        say(f"  {'staged' if path in transaction.staged else 'wrote'} {path}")
    if wired:
        say(f"The hooks are wired {_WIRED.get(wired, f'through {wired}')}.")
    report_notices(transaction)
    say()
    say(("Next:", "bold"))
    if CONFIG not in transaction.position.committed_files:
        say(f"  1. Write how to build and test the project in {MANUAL}, and stage it.")
        say("  2. Commit the notebook:    git commit -m 'Start the notebook'")
        say("  3. Begin each session:     git quaderno boot")
        say("  4. Record as you commit:   git quaderno commit -m MSG --next 'STEP'")
        return
    if written:
        say("  Commit the change:   git quaderno commit -m 'Set up the notebook' --next same")
    if any(
        not Trust(transaction.repository).covers(validator.run) for validator in transaction.store.config.validators
    ):
        say("  Approve validators:  git quaderno trust")
    say("  Read the briefing:   git quaderno boot")
