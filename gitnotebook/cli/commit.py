"""`commit` records a handover and commits it with the work."""

from typing import Any

import click

from gitnotebook.cli.shared.handover_flags import GIT_ARGUMENTS, WithGitArguments, handover_flags, update_from_flags
from gitnotebook.cli.shared.input import has_terminal
from gitnotebook.cli.shared.options import examples
from gitnotebook.cli.shared.reports import report_handover, report_notices, warn_of_loose_ends
from gitnotebook.git.repository import Repository
from gitnotebook.recording import committing
from gitnotebook.recording.transaction import writing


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
    with writing(Repository(), is_commit=True) as transaction:
        arguments = context.meta[GIT_ARGUMENTS]
        recorded = committing.commit(transaction, update, arguments, retry, flags["adopt"], has_terminal())
    if recorded and (recorded.items or not arguments.has("quiet")):
        report_handover(transaction, recorded, is_committed=not transaction.is_ignored)
    report_notices(transaction)
    if update.close:
        warn_of_loose_ends()
