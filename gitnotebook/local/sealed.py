"""These local records carry a checksum, so that a damaged one counts as a missing one.

The agent hook loads this, so keep its imports light.
"""

import os
import zlib

from gitnotebook.local.disk import write_atomically

_FIRST_LINE = 9


def _first_line(body: bytes, key: bytes) -> bytes:
    return b"%08x\n" % zlib.crc32(body, zlib.crc32(key))


def seal(body: bytes, key: bytes = b"") -> bytes:
    """Put a checksum before a body. The record is good only for a reader who gives the same key."""
    return _first_line(body, key) + body


def _checked(first_line: bytes, body: bytes, key: bytes) -> bytes | None:
    return body if first_line == _first_line(body, key) else None


def unseal(content: bytes) -> bytes | None:
    return _checked(content[:_FIRST_LINE], content[_FIRST_LINE:], b"")


def read_sealed(path: str, key: bytes = b"") -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return _checked(file.read(_FIRST_LINE), file.readall(), key)
    except OSError:
        return None


def write_local(top: str, path: str, content: bytes, mode: int = 0o666, durable: bool = False) -> None:
    """Write a file somewhere below `top`, which is a folder of our own, whatever is in its way."""
    try:
        write_atomically(path, content, mode, durable)
    except (IsADirectoryError, NotADirectoryError, FileExistsError):
        clear_way(top, path)
        write_atomically(path, content, mode, durable)


def clear_way(top: str, path: str) -> None:
    """Make the folders of a file below `top`. A folder in the file's place goes, and so does a file in a folder's."""
    folder = os.path.dirname(path)
    while folder == top or folder.startswith(top + os.sep):
        if os.path.lexists(folder) and not os.path.isdir(folder):
            os.unlink(folder)
        folder = os.path.dirname(folder)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.isdir(path):
        import shutil

        shutil.rmtree(path)
