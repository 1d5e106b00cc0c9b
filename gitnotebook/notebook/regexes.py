"""Running the regular expressions in notes, which anyone may have written, without hanging."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

PATIENCE = 1.0


class TooSlowError(Exception):
    """A pattern is backtracking out of control."""


@contextmanager
def time_limit(seconds: float = PATIENCE) -> Iterator[None]:
    """Python's `re` has no timeout, but it does yield to a signal. Only the main thread can take one."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise TooSlowError

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def searches(pattern: str, text: str) -> bool:
    """A pattern that is broken or too slow matches nothing."""
    try:
        with time_limit():
            return re.search(pattern, text, re.MULTILINE) is not None
    except (re.error, RecursionError, OverflowError, TooSlowError):
        return False
