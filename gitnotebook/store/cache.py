"""Results of parsing and validating, kept by content. A cache is never the record: a damaged one is rebuilt."""

import json
import os
from _blake2 import blake2b  # the one in hashlib, without its cost of loading OpenSSL
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import gitnotebook
from gitnotebook.local.records import LocalRecords
from gitnotebook.local.sealed import seal

# Entries that this run did not use, kept for the other branches.
_SPARE_ENTRIES = 100


def _build() -> bytes:
    # Every install rewrites the package's files, so the time tells apart two builds with one version number.
    return f"{gitnotebook.__version__} {os.stat(gitnotebook.__file__).st_mtime_ns}".encode()


def read_cached(local: LocalRecords, name: str) -> bytes | None:
    """None unless this build wrote it and it is whole."""
    return local.read_sealed(name, _build())


def write_cached(local: LocalRecords, name: str, body: bytes, private: bool = False) -> None:
    local.write(name, seal(body, _build()), mode=0o600 if private else 0o666)


def key_of(path: str, content: bytes) -> str:
    # Line ends are left out, so that a CRLF file and its staged blob share an entry.
    return blake2b(os.fsencode(path) + b"\0" + content.replace(b"\r\n", b"\n"), digest_size=16).hexdigest()


class Cache:
    def __init__(self, local: LocalRecords, name: str, spare: int = _SPARE_ENTRIES) -> None:
        self._spare = spare
        self._local = local
        self._name = f"cache/{name}"
        self.used: dict[str, Any] = {}
        self._offered: Mapping[str, Any] = {}
        self._has_news = False

    @cached_property
    def _stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = json.loads(read_cached(self._local, self._name) or "{}")
        return stored

    def get(self, path: str, content: bytes, compute: Callable[[], Any]) -> Any:
        """The value, with its tuples possibly turned into lists."""
        key = key_of(path, content)
        if key not in self.used:
            self._has_news |= key not in self._stored
            known = self._stored if key in self._stored else self._offered
            self.used[key] = known[key] if key in known else compute()
        return self.used[key]

    def offer(self, entries: Mapping[str, Any]) -> None:
        """Entries from elsewhere, to be taken rather than computed again."""
        self._offered = entries

    def save(self) -> None:
        if not self._has_news:
            return
        spare = [(key, value) for key, value in self._stored.items() if key not in self.used][-self._spare :]
        body = json.dumps({**dict(spare), **self.used}, separators=(",", ":")).encode()
        write_cached(self._local, self._name, body)
        self._has_news = False
