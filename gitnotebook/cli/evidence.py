"""`verify` and `why`."""

import click

from gitnotebook.cli import views
from gitnotebook.cli.base import Command, examples, json_option
from gitnotebook.cli.output import complain, say, say_json
from gitnotebook.credentials import masked
from gitnotebook.errors import QuadernoError
from gitnotebook.gate.project_commands import TIMED_OUT
from gitnotebook.git.repository import Repository
from gitnotebook.history import why as reasons
from gitnotebook.history.opening import open_at
from gitnotebook.model.handover import Run, short_id
from gitnotebook.store.staleness import Staleness
from gitnotebook.text import clip, count

_WORDS = "quaderno.command"


class _WithCommand(Command):
    """Click drops the `--` that tells a command from a validator's name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_WORDS] = args[end + 1 :] if "--" in args else None
        return super().parse_args(ctx, args[:end])


@click.command(cls=_WithCommand, epilog=examples("verify unit", "verify -- pytest -q tests/", "verify"))
@click.argument("name", default="", metavar="[NAME | -- CMD...]")
@click.pass_context
def verify(context: click.Context, name: str) -> int:
    """Run a validator or a command, and record the result in the handover.

    Its output and exit status pass through. The record holds the command, its status, the time, and the blob id of
    each file that this session has changed, so that later readers see which results are stale. With no argument,
    every validator runs. A CMD of one word is run by the shell, so a quoted pipeline works.
    """
    from gitnotebook.recording import verifying

    words, repository = context.meta[_WORDS], Repository()
    repository.require_work_tree()
    if words is not None and (name or not words):
        context.fail("Give either a validator's name, or -- and a command.")
    if words:
        return _record(repository, verifying.run_typed(repository, words))
    statuses = []
    for validator in verifying.chosen_validators(repository, name):
        try:
            statuses.append(_record(repository, verifying.run_validator(repository, validator)))
        except QuadernoError as error:
            complain(error)
            statuses.append(error.exit_code)
    return next(filter(None, statuses), 0)


def _record(repository: Repository, run: Run) -> int:
    from gitnotebook.cli.reports import report_notices
    from gitnotebook.recording.verifying import record_run

    transaction, recorded = record_run(repository, run)
    outcome = (
        (f"failed with status {run.status}" + " (its time limit)" * (run.status == TIMED_OUT), "red")
        if run.status
        else ("passed", "green")
    )
    where = f". Recorded for {count(len(run.files), 'changed file')} in handover {short_id(recorded.handover.id)}."
    say(f"quaderno: `{clip(masked(run.label), 80)}` ", outcome, where, to_stderr=True)
    if recorded.handover.missing:
        say("It goes in with your next `git quaderno commit`.", to_stderr=True)
    report_notices(transaction)
    return run.status


@click.command(cls=Command, epilog=examples("why upload/retry.py:42", "why upload/retry.py"))
@click.argument("place", metavar="PATH[:LINE]")
@json_option
def why(place: str, as_json: bool) -> None:
    """Show the handovers, decisions and notes behind some code.

    It follows blame, so it also works after a rename or a squash merge. LINE may be a range, such as 10-20.
    """
    store, position = open_at(Repository())
    found = reasons.why(store, position, place)
    staleness = Staleness(store, position.files_at)
    say_json(found.as_json(staleness)) if as_json else views.say_reasons(store, found, staleness)
