"""What the writers print."""

from typing import Any

from gitnotebook.cli.output import say, say_findings, warn
from gitnotebook.recording.handovers import Recorded
from gitnotebook.recording.transaction import Transaction

_VERBS = {"goals": "goal", "decisions": "decided", "constraints": "constraint", "dependencies": "depends on"}


def report_notices(transaction: Transaction) -> None:
    if transaction.staging_failure:
        warn(f"Written, but not staged: {transaction.staging_failure}.")
    say_findings(dict.fromkeys(transaction.findings), to_stderr=True)
    for notice in transaction.notices:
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


def recorded_as_json(transaction: Transaction, recorded: Recorded) -> dict[str, Any]:
    def items(closed: bool) -> list[dict[str, Any]]:
        return [{**item.as_json(), "status": item.status} for item in recorded.items if bool(item.closed) == closed]

    handover = recorded.handover
    return {
        "id": handover.id,
        "path": handover.path,
        "complete": not handover.missing,
        "staged": handover.path in transaction.staged,
        "opened": items(closed=False),
        "closed": items(closed=True),
    }
