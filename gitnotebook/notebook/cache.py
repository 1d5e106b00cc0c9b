"""Results of parsing and validating, kept by content. A cache is never the record: a damaged one is rebuilt."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

import gitnotebook
from gitnotebook.notebook.local import LocalStore

# Entries that this run did not use, kept for the other branches.
_SPARE_ENTRIES = 100
_CHECKSUM_SIZE = 20


def _checksum(body: bytes) -> bytes:
    # Every install rewrites the package's files, so the time tells apart two builds with one version number.
    build = f"{gitnotebook.__version__} {os.stat(gitnotebook.__file__).st_mtime_ns}"
    checksum = hashlib.sha1(body, usedforsecurity=False)
    checksum.update(build.encode())
    return checksum.digest()


def read_sealed(local: LocalStore, name: str) -> bytes | None:
    """None unless this build wrote it and it is whole."""
    content = local.read(name) or b""
    body = content[:-_CHECKSUM_SIZE]
    return body if content[-_CHECKSUM_SIZE:] == _checksum(body) else None


def write_sealed(local: LocalStore, name: str, body: bytes, private: bool = False) -> None:
    local.write(name, body + _checksum(body), mode=0o600 if private else 0o666)


class Cache:
    def __init__(self, local: LocalStore, name: str) -> None:
        self._local = local
        self._name = f"cache/{name}"
        self._used: dict[str, Any] = {}
        self._has_news = False

    @cached_property
    def _stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = json.loads(read_sealed(self._local, self._name) or "{}")
        return stored

    def get(self, path: str, content: bytes, compute: Callable[[], Any]) -> Any:
        """The value, with its tuples possibly turned into lists."""
        # Line ends are left out of the key, so that a CRLF file and its staged blob share an entry.
        keyed = os.fsencode(path) + b"\0" + content.replace(b"\r\n", b"\n")
        key = hashlib.sha256(keyed).hexdigest()[:32]
        if key not in self._used:
            self._has_news |= key not in self._stored
            self._used[key] = self._stored[key] if key in self._stored else compute()
        return self._used[key]

    def save(self) -> None:
        if not self._has_news:
            return
        spare = [(key, value) for key, value in self._stored.items() if key not in self._used][-_SPARE_ENTRIES:]
        body = json.dumps({**dict(spare), **self._used}, separators=(",", ":")).encode()
        write_sealed(self._local, self._name, body)
        self._has_news = False
