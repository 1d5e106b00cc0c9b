"""Give up on work that takes too long, so that a hook answers before its host kills it."""

import signal
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")


class _OutOfTime(BaseException):
    """No handler of an ordinary error may swallow this."""


def _stop(*_: object) -> None:
    raise _OutOfTime


def within(seconds: float, work: Callable[[], _Result]) -> _Result | None:
    """Return the work's result, or None if it was cut off. The work must be safe to stop at any point."""
    earlier = signal.signal(signal.SIGALRM, _stop)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _OutOfTime:
        return None
    finally:
        signal.signal(signal.SIGALRM, earlier)
