"""The one rule of freshness: what is derived is kept under the version of the code and of all that it was made from.

A file's version is a digest of its content. Its stamp, which costs far less, vouches for that once it has settled.
The agent hook loads this, so keep its imports light.
"""

import os
import sys
import time
import zlib
from functools import cache

import gitnotebook

# Some file systems keep times to two seconds, so a second edit within them can leave a stamp as it was.
_SETTLING_NANOSECONDS = 2_000_000_000


def stamp_of(details: os.stat_result) -> str:
    return f"{details.st_size} {details.st_mtime_ns} {details.st_ctime_ns} {details.st_ino}"


def is_settled(details: os.stat_result) -> bool:
    return abs(time.time_ns() - details.st_ctime_ns) > _SETTLING_NANOSECONDS


def _stamps_of_modules(folder: str) -> list[tuple[str, int, int]]:
    stamps = []
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            details = entry.stat()
            stamps.append((entry.name, details.st_size, details.st_mtime_ns))
        elif entry.is_dir() and entry.name != "__pycache__":
            stamps += _stamps_of_modules(entry.path)
    return stamps


@cache
def code_version() -> bytes:
    """Tell this code from any other, also where two builds have one version number."""
    modules = repr(sorted(_stamps_of_modules(os.path.dirname(gitnotebook.__file__)))).encode()
    return f"{gitnotebook.__version__} {sys.hexversion} {zlib.crc32(modules)}".encode()
