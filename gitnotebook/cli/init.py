"""`init` starts a notebook, and wires the hooks of this clone."""

from importlib.util import find_spec

import click

from gitnotebook.cli.shared.options import examples
from gitnotebook.cli.shared.output import say
from gitnotebook.cli.shared.parsing import Command
from gitnotebook.cli.shared.reports import report_notices
from gitnotebook.git.repository import Repository
from gitnotebook.install.agents import HOST_FILES
from gitnotebook.install.doctor import MCP_FIX
from gitnotebook.install.scaffold import GATES
from gitnotebook.install.setup import set_up
from gitnotebook.local.trust import Trust
from gitnotebook.model.layout import CONFIG, MANUAL
from gitnotebook.recording.transaction import Transaction
from gitnotebook.store.ignoring import IGNORED_FIX, ignoring_handovers

_WIRED = {
    "native": "as scripts in git's hooks folder",
    "pre-commit": "through the pre-commit framework",
    "script": "through your own scripts",
}
_GATED = {
    "commit": "Each commit needs a handover. To ask less of people: git quaderno init --gate branch (or agents)",
    "branch": "Each branch needs a handover when it is pushed, and no commit is refused for the lack of one.",
    "agents": "Only the commits that an agent makes need a handover.",
}


@click.command(
    cls=Command,
    epilog=examples(
        "init",
        "init --agent claude-code --agent codex",
        "init --gate agents",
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
@click.option(
    "--gate",
    type=click.Choice(list(GATES)),
    help="What needs a handover: each commit (the default), each branch as it is pushed, or only agents' commits.",
)
@click.option("--source", default="", metavar="URL", help="Where others can install the tool from, for pip.")
@click.option(
    "--ci",
    "forges",
    multiple=True,
    type=click.Choice(["github", "gitlab"]),
    help="Add a job that checks and reviews requests. Repeatable.",
)
@click.option(
    "--agent", "agents", multiple=True, type=click.Choice(list(HOST_FILES)), help="Set an agent host up. Repeatable."
)
def init(
    project: str,
    hooks: str | None,
    no_hooks: bool,
    gate: str | None,
    source: str,
    forges: tuple[str, ...],
    agents: tuple[str, ...],
) -> None:
    """Start a notebook, and wire the hooks of this clone.

    It is safe to run again, and it is what a fresh clone runs: git does not copy hooks.
    """
    if hooks and no_hooks:
        raise click.UsageError("--hooks and --no-hooks contradict each other.")
    wiring = None if no_hooks else (hooks or "")
    transaction, is_new, written, wired = set_up(Repository(), project, source, wiring, forges, agents, gate or "")
    say(("Started the notebook." if is_new else "The notebook is already here.", "bold"))
    for path in written:
        say(f"  staged {path}" if path in transaction.staged else f"  wrote  {path} (not staged)")
    if wired:
        say(f"The hooks are wired {_WIRED.get(wired, f'through {wired}')}.")
    if is_new or gate:
        say(_GATED[gate or "commit"])
    report_notices(transaction)
    _say_next(transaction, written)
    if agents or is_new:
        _say_how_lessons_are_found(transaction)
    if hosts := [agent for agent in dict.fromkeys(agents) if HOST_FILES[agent].to_approve]:
        say()
        say(("Still for you to approve:", "bold"))
        for agent in hosts:
            say(f"  {agent}: {HOST_FILES[agent].to_approve}")
        if find_spec("mcp") is None:
            say(f"  The MCP server will not start yet. {MCP_FIX}")


def _say_how_lessons_are_found(transaction: Transaction) -> None:
    if transaction.store.config.semantic:
        return
    say()
    say(("To find lessons by meaning, and not only by their words:", "bold"))
    say(f"  Put `semantic = true` under `[search]` in {CONFIG}, and download the model once:")
    say("  git quaderno search --semantic 'any words'")
    if find_spec("onnxruntime") is None:
        say("  That needs the `semantic` extra, which this install lacks.")


def _say_next(transaction: Transaction, written: list[str]) -> None:
    say()
    say(("Next:", "bold"))
    if CONFIG not in transaction.position.committed_files and ignoring_handovers(transaction.repository):
        say("  Git ignores the notebook, so it stays in this checkout and no commit is checked.")
        say(f"  {IGNORED_FIX}")
    elif CONFIG not in transaction.position.committed_files:
        say(f"  1. Write how to build and test the project in {MANUAL}, and stage it.")
        say("  2. Commit the notebook:    git commit -m 'Start the notebook'")
        say("  3. Begin each session:     git quaderno boot")
        say("  4. Record as you commit:   git quaderno commit -m MSG --next 'STEP'")
        return
    if written:
        say("  Commit the change:   git quaderno commit -m 'Set up the notebook' --next same")
    trust = Trust(transaction.repository)
    if not all(trust.covers(validator.run) for validator in transaction.store.config.validators):
        say("  Approve validators:  git quaderno trust (for the user to run, not an agent)")
    say("  Read the briefing:   git quaderno boot")
