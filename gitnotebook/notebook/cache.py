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


def _checksum(body: bytes) -> bytes:
    # Every install rewrites the package's files, so the time tells apart two builds with one version number.
    build = f"{gitnotebook.__version__} {os.stat(gitnotebook.__file__).st_mtime_ns}"
    return hashlib.sha1(build.encode() + body, usedforsecurity=False).hexdigest().encode()


class Cache:
    def __init__(self, local: LocalStore, name: str) -> None:
        self._local = local
        self._name = f"cache/{name}"
        self._used: dict[str, Any] = {}
        self._has_news = False

    @cached_property
    def _stored(self) -> dict[str, Any]:
        checksum, _, body = (self._local.read(self._name) or b"").partition(b"\n")
        return json.loads(body) if checksum == _checksum(body) else {}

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
        self._local.write(self._name, _checksum(body) + b"\n" + body)
        self._has_news = False
