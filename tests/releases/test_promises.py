"""The two promises of docs/architecture.md. A release's folder is never edited; a new format gets a new one."""

import json
import shlex

import pytest
from releases.surface import HERE, PROMISED, open_release, surface

VERSIONS = sorted(path.parent.name for path in HERE.glob("*/answers.json"))


def within(given, then):
    """What was said then, as it is said now. Keys that came later are left out."""
    if isinstance(given, dict) and isinstance(then, dict):
        return {key: within(given[key], then[key]) for key in then if key in given}
    if isinstance(given, list) and isinstance(then, list) and len(given) == len(then):
        return [within(*pair) for pair in zip(given, then, strict=True)]
    return given


def test_nothing_public_is_lost_and_all_that_is_public_is_listed(tmp_path):
    promised, offered = set(PROMISED.read_text().splitlines()), surface(tmp_path / "project")
    assert sorted(promised - offered) == [], "A program written against a release would break."
    assert sorted(offered - promised) == [], "Run `python tests/releases/surface.py`."


@pytest.mark.parametrize("has_fold", [True, False])
@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_notebook_opens_whole_and_can_be_added_to(tmp_path, version, has_fold):
    repo = open_release(tmp_path / "project", version)
    for fold in () if has_fold else repo.path.glob(".quaderno/archive/state-*"):
        fold.unlink()
    assert repo.json("check")["findings"] == []
    for question, then in json.loads((HERE / version / "answers.json").read_text()).items():
        assert within(repo.json(*shlex.split(question)), then) == then, question
    repo.quaderno("init")
    repo.work("Carry on", "--done", "h4ndmade", file="upload.py")
    assert "Write the runbook" in repo.texts("completed")
