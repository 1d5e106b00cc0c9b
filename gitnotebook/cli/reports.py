"""What the writers print."""

from gitnotebook.cli.output import say, say_findings, warn
from gitnotebook.recording.handovers import Recorded
from gitnotebook.recording.transaction import Transaction

_VERBS = {"goals": "goal", "decisions": "decided", "constraints": "constraint", "dependencies": "depends on"}


def report_notices(transaction: Transaction) -> None:
    if transaction.staging_failure:
        warn(f"Written, but not staged: {transaction.staging_failure}.")
    say_findings(dict.fromkeys(transaction.findings), to_stderr=True)
    for notice in dict.fromkeys(transaction.notices):
        warn(notice)


def report_handover(transaction: Transaction, recorded: Recorded, is_committed: bool = False) -> None:
    handover = recorded.handover
    state = "committed" if is_committed else "staged" if handover.path in transaction.staged else "not staged"
    say(
        "Handover ",
        (handover.path, "cyan"),
        f" ({state}{'' if recorded.is_changed or is_committed else ', unchanged'})",
    )
    for item in recorded.items:
        say(
            (f"  {_VERBS.get(item.status, item.status):<10}", "green" if item.closed else "yellow"),
            f" [q:{item.id}] {item.text}",
        )
