"""Running the regular expressions in notes, which anyone may have written, without hanging.

The agent hook loads this, so keep its imports light.
"""

import re
import signal

PATIENCE = 1.0
LONGEST_PATTERN = 10_000
FAULTS = (re.error, RecursionError, OverflowError, ValueError)


class TooSlowError(Exception):
    """A pattern is backtracking out of control."""


class TimeLimit:
    """Python's `re` has no timeout, but it does yield to a signal. Outside the main thread there is no limit."""

    def __init__(self, cpu_seconds: float = PATIENCE) -> None:
        self._seconds = cpu_seconds
        self._is_armed = False

    def __enter__(self) -> None:
        def interrupt(*_: object) -> None:
            raise TooSlowError

        try:
            self._previous = signal.signal(signal.SIGVTALRM, interrupt)
        except ValueError:
            return
        self._is_armed = True
        signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds)

    def __exit__(self, *_: object) -> None:
        if self._is_armed:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, self._previous)


def searches(pattern: str, text: str, cpu_seconds: float = PATIENCE) -> bool:
    """A pattern that is broken or too slow matches nothing."""
    try:
        with TimeLimit(cpu_seconds):
            return re.search(pattern, text, re.MULTILINE) is not None
    except (*FAULTS, TooSlowError):
        return False
