"""Noticing that the machine or container restarted, and what on it would not survive that."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from gitnotebook.local.disk import is_inside
from gitnotebook.local.records import LocalRecords

_RECORD = "sandbox"
_TEMPORARY_FOLDERS = ("/tmp", "/private/tmp", "/dev/shm", "/run")
_MEMORY_FILE_SYSTEMS = ("tmpfs", "ramfs")


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


class Life(NamedTuple):
    """One life of the sandbox. `first_process` and `devices` date the container; either is empty if it cannot tell."""

    boot: str
    first_process: str = ""
    devices: str = ""

    def is_after(self, earlier: "Life") -> bool:
        # Fresh namespaces for one command also bring a new first process, but they keep the container's /dev.
        pairs = ((self.first_process, earlier.first_process), (self.devices, earlier.devices))
        return self.boot != earlier.boot or all(now and then and now != then for now, then in pairs)


def current_life() -> Life:
    boot = os.environ.get("QUADERNO_BOOT_ID") or _read("/proc/sys/kernel/random/boot_id").strip()
    if not boot:
        import psutil

        return Life(str(round(psutil.boot_time() / 60)))
    name, _, fields = _read("/proc/1/stat").rpartition(")")
    # Bubblewrap makes both anew for every command.
    if not fields or name.endswith("(bwrap") or not os.path.lexists("/dev/stdin"):
        return Life(boot)
    return Life(boot, fields.split()[19], str(os.lstat("/dev/stdin").st_ctime_ns))


def restarted_at(local: LocalRecords) -> float | None:
    """When the sandbox came up again, if that was after `note_life` was last called."""
    life, known = current_life(), local.read_sealed(_RECORD)
    if not known or not life.is_after(Life(*json.loads(known))):
        return None
    if uptime := _read("/proc/uptime").partition(" ")[0]:
        return time.time() - float(uptime) + int(life.first_process or 0) / os.sysconf("SC_CLK_TCK")
    import psutil

    return psutil.boot_time()


def note_life(local: LocalRecords, only_if_unknown: bool = False) -> None:
    record, known = json.dumps(current_life()).encode(), local.read_sealed(_RECORD)
    if record != known and not (known and only_if_unknown):
        local.write_sealed(_RECORD, record, durable=True)


def is_temporary(path: str) -> bool:
    path = os.path.realpath(path)
    mounts = [fields[1:3] for line in _read("/proc/self/mounts").splitlines() if len(fields := line.split()) > 2]
    mount, kind = "/", ""
    with suppress(ValueError):
        mount, kind = max(
            (pair for pair in reversed(mounts) if is_inside(path, pair[0])), key=lambda pair: len(pair[0])
        )
    # A volume that is mounted somewhere below /tmp outlives it.
    is_in_temporary_folder = any(is_inside(path, top) and len(mount) <= len(top) for top in _TEMPORARY_FOLDERS)
    return kind in _MEMORY_FILE_SYSTEMS or is_in_temporary_folder
