"""Gather the arcs of one pytest process, and of all that it starts, into a data file for `coverage combine`."""

import marshal
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest
from tracing import arc_recorder

# These make a sealed process record its arcs. There are none unless coverage is being measured.
VARIABLES = {}

_LINE_BITS = 28


class Measurement:
    """This pytest plugin must be made before any of the product is imported."""

    def __init__(self, data_file):
        from coverage import tracer

        self._data_file = data_file
        self._dumps = tempfile.TemporaryDirectory(prefix="quaderno-arcs-")
        self._arcs = defaultdict(set)
        VARIABLES["PYTHONPATH"] = os.path.dirname(__file__)
        VARIABLES[arc_recorder.FOLDER_VARIABLE] = self._dumps.name
        VARIABLES[arc_recorder.TRACER_VARIABLE] = tracer.__file__
        arc_recorder.start(self._dumps.name, tracer)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        """Tracing makes a test half as slow again, so those that repeat the same steps many times go without it."""
        if not item.get_closest_marker("untraced"):
            return (yield)
        tracer, variables = sys.gettrace(), {name: os.environ.pop(name) for name in VARIABLES}
        sys.settrace(None)
        VARIABLES.clear()
        try:
            return (yield)
        finally:
            VARIABLES.update(variables)
            sys.settrace(tracer)

    def pytest_runtest_logfinish(self):
        """Take in the dumps after each test, since those of a whole run would fill hundreds of megabytes."""
        for dump in Path(self._dumps.name).iterdir():
            with suppress(EOFError):  # A process that was killed, or had no room, leaves part of a dump.
                self._add(marshal.loads(dump.read_bytes()))
            dump.unlink()

    def pytest_sessionfinish(self):
        from coverage import CoverageData

        self._add(arc_recorder.arcs)
        data = CoverageData(self._data_file, suffix=True)
        data.add_arcs({path: list(map(unpacked, arcs)) for path, arcs in self._arcs.items()})
        # A file that no test imports must count against the total.
        data.touch_files([str(path) for path in Path(arc_recorder.PRODUCT).rglob("*.py")])
        data.write()
        self._dumps.cleanup()

    def _add(self, arcs_by_path):
        for path, arcs in arcs_by_path.items():
            self._arcs[path] |= arcs


def unpacked(arc):
    """Return an arc's two line numbers. A negative one stands for entering or leaving the code that starts there."""
    rest, source = divmod(arc, 1 << _LINE_BITS)
    signs, target = divmod(rest, 1 << _LINE_BITS)
    if signs & 1:
        source = -source
    if signs & 2:
        target = -target
    return source, target
