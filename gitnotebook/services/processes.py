"""Finding and ending the processes of one service, and no others."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil

TOKEN_VARIABLE = "QUADERNO_SERVICE_TOKEN"
_GRACE = 5.0


def leftovers(record: dict[str, Any]) -> list[psutil.Process]:
    """A pid may be reused, so a process is known by a random token in its environment, or as the child of one."""
    found = []
    for process in psutil.process_iter() if record.get("token") else ():
        with suppress(psutil.Error):
            if process.environ().get(TOKEN_VARIABLE) == record["token"]:
                found += [process, *process.children(recursive=True)]
    return [process for process in dict.fromkeys(found) if process.pid != os.getpid()]


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end_processes(processes: Iterable[psutil.Process]) -> bool:
    """Ask, wait, then insist. Says whether there was anything to end."""
    alive = list(filter(_is_alive, processes))
    found_any = bool(alive)
    for action in (psutil.Process.terminate, psutil.Process.kill):
        for process in alive:
            with suppress(psutil.Error):
                action(process)
        deadline = time.monotonic() + _GRACE
        while (alive := list(filter(_is_alive, alive))) and time.monotonic() < deadline:
            time.sleep(0.02)
    return found_any
