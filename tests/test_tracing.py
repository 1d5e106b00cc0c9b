"""The recorder drives coverage's tracer by hand, so a release of coverage that changes it must fail here."""

import marshal
import subprocess
import sys

from coverage import CoverageData, tracer
from sandbox import PROJECT
from tracing import arc_recorder
from tracing.measuring import unpacked

TEXT = str(PROJECT / "gitnotebook/text.py")


def recording_into(folder):
    folder.mkdir()
    return {
        "PYTHONPATH": str(PROJECT / "tests/tracing"),
        arc_recorder.FOLDER_VARIABLE: str(folder),
        arc_recorder.TRACER_VARIABLE: tracer.__file__,
    }


def test_it_records_the_arcs_that_coverage_itself_does(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from gitnotebook import text\ntext.clip('many words', 5), text.one_line('a\\nb')")
    subprocess.run([sys.executable, script], env=recording_into(tmp_path / "dumps"), check=True)
    subprocess.run([sys.executable, "-m", "coverage", "run", "--branch", script], cwd=tmp_path, env={}, check=True)
    (dump,) = (tmp_path / "dumps").iterdir()
    expected = CoverageData(tmp_path / ".coverage")
    expected.read()
    assert set(map(unpacked, marshal.loads(dump.read_bytes())[TEXT])) == set(expected.arcs(TEXT))


def test_it_records_a_native_hook(repo, tmp_path):
    assert repo.refuses_bare_commit(**recording_into(tmp_path / "dumps"))
    (dump,) = (tmp_path / "dumps").iterdir()
    assert marshal.loads(dump.read_bytes())[str(PROJECT / "gitnotebook/cli/entry.py")]
