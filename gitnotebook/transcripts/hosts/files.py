"""Looking through a host's folders."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gitnotebook.transcripts.events import Record
from gitnotebook.transcripts.lines import read_lines

_OPENING_LINES = 200


class Transcript(NamedTuple):
    """`folder` is where the session ran, if the file will not say. `is_named` is for a file that the user named."""

    path: str
    folder: str = ""
    is_named: bool = False


def transcripts_under(folder: str) -> list[str]:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if path.endswith(".jsonl") and os.path.isfile(path))


def names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []


def opening_records(path: str) -> Iterator[Record]:
    with suppress(OSError), open(path, "rb") as file:
        yield from (line.record for line in islice(read_lines(file), _OPENING_LINES) if line.record)
