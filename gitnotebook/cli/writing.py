"""`handover`, `commit` and `restore`."""

from typing import Any

import click

from gitnotebook.cli.base import Command, examples, has_terminal, json_option, require_editor, stage_option
from gitnotebook.cli.handover_flags import (
    GIT_ARGUMENTS,
    OrderedFlags,
    WithGitArguments,
    handover_flags,
    update_from_flags,
)
from gitnotebook.cli.output import say, say_json, warn
from gitnotebook.cli.reports import report_handover, report_notices
from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.recording import committing, restoring
from gitnotebook.recording.closing import loose_ends
from gitnotebook.recording.editing import edit_draft
from gitnotebook.recording.handovers import chosen_draft, record
from gitnotebook.recording.transaction import writing


def _warn_of_loose_ends() -> None:
    for warning in loose_ends(open_at(Repository())[1]):
        warn(warning)


@click.command(
    cls=OrderedFlags,
    epilog=examples(
        "handover --summary 'Uploads retry on 5xx.' --next 'Honour Retry-After on 429'",
        "handover --done r7d2 --pending 'Load test' --context 'Use the staging bucket.'",
        "handover --decide 'Cap retries at five' --why 'The gateway gives up after 60 s.'",
        "handover --problem 'The mock hung' --tried 'A longer timeout' --fix 'One port each'",
        "handover --from notes.md",
    ),
)
@handover_flags
@click.option("--edit", is_flag=True, help="Open the handover in git's editor.")
@stage_option
@json_option
@click.pass_context
def handover(context: click.Context, /, edit: bool, no_stage: bool, as_json: bool, **flags: Any) -> None:
    """Add to this session's handover, or start one.

    The handover is staged once it has a summary and a next step. Item flags repeat, and an indented flag
    below belongs to the item flag before it. An id may be cut to its first four characters.
    """
    update, repository = update_from_flags(context, flags), Repository()
    is_given = update.says_anything or flags["adopt"]
    if not is_given and not edit:
        context.fail("There is nothing to record. Give at least --summary 'TEXT' and --next 'STEP', or --edit.")
    if edit:
        require_editor(context)
    if edit and (update._replace(close=False).says_anything or flags["adopt"]):
        with writing(repository) as transaction:
            draft = chosen_draft(transaction, flags["adopt"])
            record(transaction, update._replace(close=False), draft, claim=bool(flags["adopt"]), stage=False)
    if edit:
        transaction, recorded = edit_draft(repository, not no_stage, update.close)
    else:
        with writing(repository) as transaction:
            draft = chosen_draft(transaction, flags["adopt"])
            recorded = record(transaction, update, draft, claim=bool(flags["adopt"]), stage=not no_stage)
    if as_json:
        say_json(recorded.as_json(transaction))
    else:
        report_handover(transaction, recorded)
    report_notices(transaction)
    if update.close:
        _warn_of_loose_ends()


@click.command(
    cls=WithGitArguments,
    options_metavar="[OPTIONS] [GIT COMMIT OPTIONS] [PATH]...",
    epilog=examples(
        "commit -am 'Retry uploads on 5xx' --next 'Honour Retry-After on 429'",
        "commit -m 'Parse Retry-After' --done r7d2 --next same",
        "commit --retry --next 'Add the test'",
        "commit --amend --no-edit --next 'A better next step'",
        "commit -m 'Wrap up' --close --summary 'Retries work.' --next 'Open the pull request'",
    ),
)
@handover_flags
@click.option("--retry", is_flag=True, help="Replay the commit that was just refused, with its message and paths.")
@click.pass_context
def commit(context: click.Context, /, retry: bool, **flags: Any) -> None:
    """Record a handover and commit it with your work.

    Only --next is needed: the summary is the commit message unless you give one. The options of `git commit`,
    such as -m, -a, -F and --amend, and any paths go to git. If git fails, the notebook is left as it was.
    """
    update = update_from_flags(context, flags)
    with writing(Repository()) as transaction:
        arguments = context.meta[GIT_ARGUMENTS]
        recorded = committing.commit(transaction, update, arguments, retry, flags["adopt"], has_terminal())
    if recorded and (recorded.items or not arguments.has("quiet")):
        report_handover(transaction, recorded, is_committed=not transaction.is_ignored)
    report_notices(transaction)
    if update.close:
        _warn_of_loose_ends()


@click.command(cls=Command, epilog=examples("restore k3f9qa", "restore k3f9qa --discard", "restore a41f9e2"))
@click.argument("reference", metavar="[REF]", default="")
@click.option("--discard", is_flag=True, help="Forget what was lost, so that boot stops telling of it.")
def restore(reference: str, discard: bool) -> None:
    """Bring back what a reset, a rebase or a revert took from the notebook.

    REF is a handover or note that vanished before it was committed. Given a commit that was dropped, or a revert,
    the open items, problems and notes that went with it are recorded again. With no REF, all but the reverts come back.
    """
    with writing(Repository()) as transaction:
        restored = restoring.Restored([]) if discard else restoring.restore(transaction, reference)
        for path in restoring.discard(transaction, reference) if discard else ():
            say(f"Forgot {path}")
    for path in restored.paths:
        say("Restored ", (path, "cyan"), " (staged)" if path in transaction.staged else " (not staged)")
    if restored.recorded:
        report_handover(transaction, restored.recorded)
    report_notices(transaction)
