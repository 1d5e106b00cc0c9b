"""These tests hold the two promises of CONTRIBUTING.md. A release's folder is never edited."""

import json
import shlex

import pytest
from releases import surface
from releases.surface import HERE, open_release

VERSIONS = sorted(path.parent.name for path in HERE.glob("*/answers.json"))


def within(given, then):
    """Return the present answer without the keys that came after the release."""
    if isinstance(given, dict) and isinstance(then, dict):
        return {key: within(given[key], then[key]) for key in then if key in given}
    if isinstance(given, list) and isinstance(then, list) and len(given) == len(then):
        return [within(*pair) for pair in zip(given, then, strict=True)]
    return given


def test_nothing_documented_is_lost_and_all_that_is_documented_is_listed(tmp_path):
    promised, offered = surface.promised(), surface.offered(tmp_path / "project")
    assert sorted(promised - offered) == [], "A program written against a release would break."
    # One word is a key in many answers, so for JSON only the docs' table says which of them is meant.
    unlisted = [line for line in surface.documented(offered - promised) if not line.startswith("json ")]
    assert sorted(unlisted) == [], "Add these lines to surface.txt."
    keys = surface.keys_in_the_docs_table() & surface.keys_in(offered)
    assert keys, "The docs' table of JSON keys was not understood."
    assert sorted(keys - surface.keys_in(promised)) == [], "Add these JSON keys to surface.txt."


def test_nothing_undocumented_is_listed():
    promised = surface.promised()
    assert sorted(promised - surface.documented(promised)) == [], "The user docs do not show these."


@pytest.mark.parametrize("has_shortcut", [True, False])
@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_notebook_opens_whole_and_can_be_added_to(tmp_path, version, has_shortcut):
    repo = open_release(tmp_path / "project", version)
    if not has_shortcut:
        for shortcut in repo.path.glob(".quaderno/archive/state-*"):
            shortcut.unlink()
    assert repo.json("check")["findings"] == []
    for question, then in json.loads((HERE / version / "answers.json").read_text()).items():
        assert within(repo.json(*shlex.split(question)), then) == then, question
    repo.quaderno("init")
    repo.work("Carry on", "--done", "h4ndmade", file="upload.py")
    assert "Write the runbook" in repo.texts("completed")
