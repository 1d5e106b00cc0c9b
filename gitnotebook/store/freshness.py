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
from gitnotebook.resources import resource_path

# Some file systems keep times to two seconds, so a second edit within them can leave a stamp as it was.
_SETTLING_NANOSECONDS = 2_000_000_000
_PARSING_LIBRARIES = ("markdown_it", "yaml", "jsonschema", "pathspec")


def stamp_of(details: os.stat_result) -> str:
    return f"{details.st_size} {details.st_mtime_ns} {details.st_ctime_ns} {details.st_ino}"


def is_settled(details: os.stat_result) -> bool:
    return abs(time.time_ns() - details.st_ctime_ns) > _SETTLING_NANOSECONDS


def _sizes_and_times(*folders: str) -> list[tuple[str, int, int]]:
    found = []
    for entry in (entry for folder in folders for entry in os.scandir(folder)):
        if entry.is_file():
            details = entry.stat()
            found.append((entry.name, details.st_size, details.st_mtime_ns))
        elif entry.is_dir() and entry.name != "__pycache__":
            found += _sizes_and_times(entry.path)
    return sorted(found)


def _time_installed(library: str) -> int:
    """Find when a library was installed, without the cost of importing it."""
    for folder in sys.path:
        path = os.path.join(folder, library, "__init__.py")
        if os.path.exists(path):
            return os.stat(path).st_mtime_ns
    return 0


@cache
def code_version() -> bytes:
    """Tell this code from any other, also where two builds have one version number."""
    package, schemas = os.path.dirname(gitnotebook.__file__), resource_path("schemas")
    # An installed package has its schemas inside it, and is only replaced whole. In a checkout any file may change.
    is_installed = schemas.startswith(package + os.sep)
    ours = stamp_of(os.stat(gitnotebook.__file__)) if is_installed else _sizes_and_times(package, schemas)
    stamps = repr((ours, list(map(_time_installed, _PARSING_LIBRARIES)))).encode()
    return f"{gitnotebook.__version__} {sys.hexversion} {zlib.crc32(stamps)}".encode()
