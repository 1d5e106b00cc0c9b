"""A fold: what the oldest handovers add up to, so that nobody need read them to know the state.

It is only ever a shortcut. Each part is a line of JSON that is parsed when first needed: see docs/format.md.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from gitnotebook.errors import Finding
from gitnotebook.notebook.handover import Handover, Outline, Run
from gitnotebook.notebook.state import State, StoredState

_SOURCES, _OUTLINES, _FINDINGS, _RUN_PLACES, _TABLES, _PARSED, _RUNS_AND_ITEMS = range(7)


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class Fold:
    def __init__(self, text: bytes = b"") -> None:
        self._lines = text.split(b"\n")[:-1] or [*map(_line, ([{}, 0], [], [], {}, State(()).stored().tables, {}))]
        # Each file that it stands for, with the signature that the file had.
        self.sources: dict[str, str]
        self.sources, self._run_count = json.loads(self._lines[_SOURCES])

    @property
    def text(self) -> bytes:
        return b"\n".join([*self._lines, b""])

    @cached_property
    def outlines(self) -> list[Outline]:
        """Oldest first."""
        return [tuple.__new__(Outline, row) for row in zip(*json.loads(self._lines[_OUTLINES]), strict=True)]

    @property
    def findings(self) -> list[Finding]:
        return list(map(Finding._make, json.loads(self._lines[_FINDINGS])))

    @property
    def parsed(self) -> dict[str, Any]:
        """Handovers that came after it and were already written, by their keys in a `Cache`."""
        parsed: dict[str, Any] = json.loads(self._lines[_PARSED])
        return parsed

    @property
    def state(self) -> StoredState:
        return StoredState(json.loads(self._lines[_TABLES]), self._lines[_RUNS_AND_ITEMS + self._run_count :])

    def comes_before(self, handovers: Iterable[Handover]) -> bool:
        """Whether these handovers can be read on top of it."""
        last = self.outlines[-1].order if self.outlines else None
        return last is None or all(file.order > last for file in handovers)

    def runs_on(self, paths: Iterable[str]) -> list[Run]:
        places = json.loads(self._lines[_RUN_PLACES])
        numbers = sorted({number for path in paths for number in places.get(path, ())})
        return [Run._make(json.loads(self._lines[_RUNS_AND_ITEMS + number])) for number in numbers]

    def extended(
        self,
        handovers: Sequence[Handover],
        sources: Mapping[str, str],
        findings: Sequence[Finding] = (),
        parsed: Mapping[str, Any] | None = None,
    ) -> "Fold":
        """With later handovers, oldest first. `sources` and `findings` are those of the whole."""
        state = State(handovers, self.state).stored()
        runs = self._lines[_RUNS_AND_ITEMS:][: self._run_count]
        places = json.loads(self._lines[_RUN_PLACES])
        for run in (run for file in handovers for run in file.runs):
            for path in run.files:
                places.setdefault(path, []).append(len(runs))
            runs.append(_line(run))
        outlines = [*self.outlines, *(file.outline for file in handovers)]
        parts = ([sources, len(runs)], list(zip(*outlines, strict=True)), findings, places, state.tables, parsed or {})
        longer = Fold()
        longer._lines = [*map(_line, parts), *runs, *state.items]
        longer.sources, longer._run_count, longer.outlines = dict(sources), len(runs), outlines
        return longer
