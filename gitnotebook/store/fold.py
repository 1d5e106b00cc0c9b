"""A fold: what the oldest handovers add up to, so that nobody need read them to know the state.

It is only ever a shortcut. Each part is a line of JSON that is parsed when first needed: see docs/format.md.
"""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, zip_longest
from sys import intern
from typing import Any

from gitnotebook.errors import Finding
from gitnotebook.model.handover import SEEN, Entry, Handover, Outline, Run
from gitnotebook.model.state import State, StoredState
from gitnotebook.model.vocabulary import ITEM_SECTIONS

_HEAD, _OUTLINES, _FINDINGS, _RUN_PLACES, _TABLES, _PARSED, _ROW_ENDS = range(7)
_FAILED = "/failed"  # among the paths that runs are found by, where no file can have it
_A_STEP = Entry("next_steps", "")


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def for_folding(file: Handover) -> Handover:
    """With only what a fold takes from it, so that ten thousand fit in little memory."""
    front: dict[str, Any] = {
        key: intern(file.field(key)) for key in ("author", "session", "branch", "closed") if key in file.front
    }
    front |= {key: file.front[key] for key in (SEEN, "imported", "started") if key in file.front}
    items = (entry for entry in file.entries if entry.section in ITEM_SECTIONS)
    entries = [
        Entry(intern(it.section), it.text, it.id, it.details or _A_STEP.details, it.paths, it.replaces) for it in items
    ]
    return file._replace(
        front=front, title="", sections=(), entries=(*entries, *[_A_STEP] * file.outline.has_next_steps)
    )


def _text(*parts: object, rows: Iterable[bytes]) -> bytes:
    body = io.BytesIO()
    ends = list(accumulate(body.write(row + b"\n") for row in rows))
    return b"\n".join([*map(_line, (*parts, ends)), body.getbuffer()])


class Fold:
    """Seven lines, and then a row for each run and each item."""

    def __init__(self, text: bytes = b"") -> None:
        self.text = text or _text([{}, 0, None, ""], [], [], {}, State(()).stored().tables, {}, rows=[])
        self._starts = [0]
        for _ in range(_ROW_ENDS + 1):
            self._starts.append(self.text.index(b"\n", self._starts[-1]) + 1)
        # Each file that it stands for, with the signature that the file had.
        self.sources: dict[str, str]
        self.sources, self._run_count, self._last, self._greatest_path = self._part(_HEAD)

    def _part(self, number: int) -> Any:
        return json.loads(self.text[self._starts[number] : self._starts[number + 1]])

    @cached_property
    def _row_ends(self) -> list[int]:
        return [0, *self._part(_ROW_ENDS)]

    def _row(self, number: int) -> bytes:
        first = self._starts[-1]
        return self.text[first + self._row_ends[number] : first + self._row_ends[number + 1] - 1]

    def may_hold(self, value: str) -> bool:
        """False only if no outline has the value in any field. It spares reading them all."""
        return self.text.find(_line(value), self._starts[_OUTLINES], self._starts[_OUTLINES + 1]) >= 0

    @cached_property
    def outlines(self) -> list[Outline]:
        """Oldest first."""
        return [tuple.__new__(Outline, row) for row in zip(*self._part(_OUTLINES), strict=True)]

    def holds_any(self, paths: Iterable[str]) -> bool:
        # Names start with a date, so a new one is nearly always past them all.
        doubtful = {path for path in paths if path <= self._greatest_path}
        return bool(doubtful) and not doubtful.isdisjoint(self._part(_OUTLINES)[0])

    @property
    def findings(self) -> list[Finding]:
        return list(map(Finding._make, self._part(_FINDINGS)))

    @property
    def parsed(self) -> dict[str, Any]:
        """Handovers that came after it and were already written, by their keys in a `Cache`."""
        parsed: dict[str, Any] = self._part(_PARSED)
        return parsed

    @property
    def state(self) -> StoredState:
        return StoredState(self._part(_TABLES), lambda number: self._row(self._run_count + number))

    def comes_before(self, handovers: Iterable[Handover]) -> bool:
        """Whether these handovers can be read on top of it."""
        return self._last is None or all(file.order > tuple(self._last) for file in handovers)

    def runs_on(self, paths: Iterable[str]) -> list[Run]:
        places = self._part(_RUN_PLACES)
        numbers = sorted({number for path in paths for number in places.get(path, ())})
        return [Run._make(json.loads(self._row(number))) for number in numbers]

    def failed_runs(self, most: int) -> list[Run]:
        numbers = self._part(_RUN_PLACES).get(_FAILED, ())[-most:] if self._run_count else ()
        return [Run._make(json.loads(self._row(number))) for number in numbers]

    def extended(
        self,
        handovers: Sequence[Handover],
        sources: Mapping[str, str],
        findings: Sequence[Finding] = (),
        parsed: Mapping[str, Any] | None = None,
    ) -> "Fold":
        """With later handovers, oldest first. `sources` and `findings` are those of the whole."""
        state = State(handovers, self.state).stored()
        runs = list(map(self._row, range(self._run_count)))
        places = self._part(_RUN_PLACES)
        for run in (run for file in handovers for run in file.runs):
            for path in (*run.files, _FAILED) if run.status else run.files:
                places.setdefault(path, []).append(len(runs))
            runs.append(_line(run))
        added = zip(*(file.outline for file in handovers), strict=True)
        columns = [[*old, *new] for old, new in zip_longest(self._part(_OUTLINES), added, fillvalue=())]
        head = [
            sources,
            len(runs),
            handovers[-1].order if handovers else self._last,
            max(columns[0]) if columns else "",
        ]
        rows = chain(runs, map(state.item, range(state.size)))
        return Fold(_text(head, columns, findings, places, state.tables, parsed or {}, rows=rows))
