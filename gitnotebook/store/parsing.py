"""Parsed files, through a cache. Parsers are imported only for a file that no cache holds."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from gitnotebook.errors import Finding, UnreadableError
from gitnotebook.local.records import LocalRecords
from gitnotebook.model import layout
from gitnotebook.model.handover import Handover
from gitnotebook.store.cache import Cache

_Record = TypeVar("_Record")
_Files = Mapping[str, bytes | Finding]

_SHARES = 64
_SPARE_IN_A_SHARE = 500


def parse(path: str, content: bytes) -> tuple[Finding | None, object]:
    from gitnotebook.credentials import masked_bytes

    # A secret that got in is then in no cache and no output. A validator's command must stay exactly as approved.
    content = masked_bytes(content) if path != layout.CONFIG and len(content) <= layout.MAX_BYTES else content
    try:
        if path == layout.CONFIG:
            from gitnotebook.format.config_parser import parse_config

            return None, parse_config(path, content)
        if path == layout.MANUAL:
            from gitnotebook.format.manual_parser import parse_manual

            return None, parse_manual(path, content)
        if layout.is_part_of_note(path):
            from gitnotebook.format.note_parser import parse_note

            return None, parse_note(path, content)
        from gitnotebook.format.handover_parser import parse_handover

        return None, parse_handover(path, content)
    except UnreadableError as error:
        return error.finding, None


class Records:
    """A broken file costs only itself: it is left out, and noted in `unreadable`."""

    def __init__(self, local: LocalRecords, caches: dict[str, Cache]) -> None:
        self.local = local
        self.caches = caches
        self.unreadable: dict[str, Finding] = {}

    def cache(self, name: str) -> Cache:
        return self.caches.setdefault(name, Cache(self.local, name))

    def load(self, cache_name: str, files: _Files, revive: Callable[[Any], _Record]) -> list[_Record]:
        return self._through(self.cache(cache_name), files, revive)

    def load_many(self, paths: Iterable[str], read: Callable[[list[str]], _Files]) -> Iterator[Handover]:
        """Any number of handovers, in no order, through many small caches of which one is in memory at a time."""
        shares: dict[int, list[str]] = {}
        for path in paths:
            shares.setdefault(zlib.crc32(os.fsencode(path)) % _SHARES, []).append(path)
        for number, own in shares.items():
            cache = Cache(self.local, f"handovers-{number}", spare=_SPARE_IN_A_SHARE)
            yield from self._through(cache, read(own), Handover.revive)

    def _through(self, cache: Cache, files: _Files, revive: Callable[[Any], _Record]) -> list[_Record]:
        records = []
        for path, content in files.items():
            if isinstance(content, Finding):
                self.unreadable[path] = content
                continue
            finding, record = cache.get(path, content, lambda: parse(path, content))  # noqa: B023 - called at once
            if finding:
                self.unreadable[path] = Finding(*finding)
            else:
                records.append(revive(record))
        cache.save()
        return records
