"""The one derived index: a SQLite table of results, each under a key that names all that it was computed from.

So no row is ever out of date, and nothing is invalidated. A row that is missing or damaged is computed again, and
where the file cannot be used the table is in memory. To delete it changes no answer.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from gitnotebook.local.records import LocalRecords
from gitnotebook.local.sealed import clear_way
from gitnotebook.store.freshness import code_version

_Answer = TypeVar("_Answer")

_FILE = "cache/index.sqlite"
_MEMORY = ":memory:"
# Each row has a checksum, so a power cut can do no harm and there is no need to wait for the disk.
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS results (key BLOB UNIQUE, kind TEXT, checksum INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_kind ON results (kind);
"""
_FORGET_OLDEST = """
DELETE FROM results WHERE kind = :kind AND rowid <= (
    SELECT rowid FROM results WHERE kind = :kind ORDER BY rowid DESC LIMIT 1 OFFSET :keep
)"""
_SECONDS_TO_WAIT = 1.0
_KEYS_AT_ONCE = 500
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_SIGNS_OF_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

# How many results of a kind are kept: of those about a whole notebook, and of those about one file or pattern.
FEW = 20
MANY = 50_000


def _key(kind: str, inputs: object) -> bytes:
    return code_version() + ascii((kind, inputs)).encode()


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _as_json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


class Index:
    """Results go in and out as JSON, so a tuple comes back as a list. None stands for a result that is not there."""

    def __init__(self, local: LocalRecords) -> None:
        self._local = local
        self._path = ""
        self._connection: sqlite3.Connection | None = None
        self._is_saving = True

    def remember(self, kind: str, inputs: object, compute: Callable[[], object], keep: int = FEW) -> Any:
        """Return the result for these inputs, which must name all that `compute` depends on."""
        value = self.get(kind, inputs)
        if value is None:
            text = _as_json(compute())
            self._save(kind, [(inputs, text)], keep)
            value = json.loads(text)
        return value

    def get(self, kind: str, inputs: object) -> Any:
        return self.get_each(kind, [inputs])[0]

    def put(self, kind: str, inputs: object, value: object, keep: int = FEW) -> None:
        self.put_each(kind, [(inputs, value)], keep)

    def get_each(self, kind: str, each_inputs: Sequence[object]) -> list[Any]:
        keys = [_key(kind, inputs) for inputs in each_inputs]

        def select(database: sqlite3.Connection) -> list[tuple[bytes, int, bytes]]:
            rows = []
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                query = f"SELECT key, checksum, value FROM results WHERE key IN ({','.join('?' * len(some))})"
                rows += database.execute(query + " AND typeof(value) = 'blob'", some).fetchall()
            return rows

        whole = {key: value for key, checksum, value in self._run(select) if checksum == _checksum(key, value)}
        return list(json.loads(b"[%b]" % b",".join(whole.get(key, b"null") for key in keys)))

    def put_each(self, kind: str, results: Sequence[tuple[object, object]], keep: int = MANY) -> None:
        """Keep each pair of inputs and result, and forget all but the newest `keep` of their kind."""
        self._save(kind, [(inputs, _as_json(value)) for inputs, value in results], keep)

    def _save(self, kind: str, results: Sequence[tuple[object, bytes]], keep: int) -> None:
        if not results or not self._is_saving:
            return
        pairs = ((_key(kind, inputs), value) for inputs, value in results)
        rows = [(key, kind, _checksum(key, value), value) for key, value in pairs]

        def insert(database: sqlite3.Connection) -> None:
            with database:
                database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", rows)
                database.execute(_FORGET_OLDEST, {"kind": kind, "keep": keep})

        self._run(insert)

    def stop_saving(self) -> None:
        """Call this when a file turns out not to be the version that it was taken for."""
        self._is_saving = False

    def _run(self, statements: Callable[[sqlite3.Connection], _Answer]) -> _Answer:
        """A damaged file is replaced. One that is locked for long, or on a full disk, is left to the next run."""
        try:
            return statements(self._connection or self._connect(self._place()))
        except sqlite3.Error as error:
            is_damaged = getattr(error, "sqlite_errorname", "").startswith(_SIGNS_OF_DAMAGE)
        except UnicodeDecodeError:  # SQLite has quoted damaged text in its message.
            is_damaged = True
        if is_damaged and self._path != _MEMORY:
            with suppress(OSError, sqlite3.Error):
                os.unlink(self._path)
                return statements(self._connect(self._path))
        return statements(self._connect(_MEMORY))

    def _close(self) -> None:
        if self._connection:
            self._connection.close()

    __del__ = _close

    def _place(self) -> str:
        if folder := self._local.writable_folder:
            with suppress(OSError):
                clear_way(folder, os.path.join(folder, _FILE))
                return os.path.join(folder, _FILE)
        return _MEMORY

    def _connect(self, path: str) -> sqlite3.Connection:
        self._path = path
        # A server may open a notebook in one thread and read it in another.
        connection = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT, check_same_thread=False)
        self._close()
        self._connection = connection
        connection.executescript(_SCHEMA)
        return connection
