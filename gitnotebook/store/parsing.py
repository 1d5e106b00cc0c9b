"""Parsed files. A parser is imported only for a file that the index does not hold."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from gitnotebook.errors import Finding, UnreadableError
from gitnotebook.model import layout
from gitnotebook.store.files import Files

_Record = TypeVar("_Record")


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


def load(
    files: Files, paths: Iterable[str], revive: Callable[[Any], _Record], unreadable: dict[str, Finding]
) -> list[_Record]:
    """Parse some files. A broken one costs only itself: it is left out, and noted in `unreadable`."""
    return records_in(files.derive("parsed", paths, parse), revive, unreadable)


def records_in(
    parsed: dict[str, Any], revive: Callable[[Any], _Record], unreadable: dict[str, Finding]
) -> list[_Record]:
    records = []
    for path, result in parsed.items():
        finding, record = (result, None) if isinstance(result, Finding) else result
        if finding:
            unreadable[path] = Finding(*finding)
        else:
            records.append(revive(record))
    return records
