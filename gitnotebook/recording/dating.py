"""Date a handover, so that it comes after all that its author could see."""

from gitnotebook.model.handover import LARGEST_CLOCK_ERROR, Handover
from gitnotebook.recording.transaction import Transaction


def next_stamp(transaction: Transaction, target: Handover | None) -> int:
    """Return a start time that is after that of every other handover, whatever the clock says.

    A handover with a mistyped year is ignored, or it would date all that follow.
    """
    position, now = transaction.position, transaction.now
    for other in transaction.store.ledger.newest_first():
        is_mistyped = position.is_from_the_future(other, now) and other.written > now + LARGEST_CLOCK_ERROR
        if not is_mistyped and not (target and other.path == target.path):
            return max(now, other.started + 1)
    return now
