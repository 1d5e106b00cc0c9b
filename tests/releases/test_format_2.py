"""A notebook of format 1 keeps its number until it holds something that a reader of format 1 would misread."""

import re

import pytest
from releases.surface import open_release

CONFIG = ".quaderno/config.toml"


@pytest.fixture
def released(tmp_path):
    repo = open_release(tmp_path / "project", "0.1.0")
    repo.quaderno("init")
    repo.work("Open", "--pending", "Add tests", file="upload.py")
    return repo


def test_what_format_1_can_say_leaves_the_config_alone(released):
    released.quaderno("note", "add", "A new rule")
    released.work("More", "--done", "Add tests", "--decide", "Ship weekly", "--why", "w", "--close")
    assert "format = 1" in released.read(CONFIG)
    assert released.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "command",
    [
        ("handover", "--blocked", "Add tests", "--on", "a runner"),
        ("handover", "--decide", "Add tests", "--why", "w"),
        ("note", "retire", "1", "--why", "It changed"),
    ],
)
def test_only_the_number_changes_and_every_record_stays(released, command):
    before = released.read(CONFIG)
    assert "now has format 2" in released.quaderno(*command).stderr
    released.work()
    assert released.git("show", f"HEAD:{CONFIG}") == before.replace("format = 1", "format = 2").strip()
    changed = released.git("diff", "--name-only", "--diff-filter=MD", "HEAD^", "--", ".quaderno")
    assert changed == CONFIG
    assert released.json("check")["findings"] == []


def test_two_branches_that_both_raise_it_merge(released):
    for branch in ("one", "other"):
        released.git("switch", "-qc", branch, "main")
        released.work(branch, "--blocked", "Add tests", "--on", branch, file=f"{branch}.py")
    released.git("merge", "-q", "--no-edit", "one")
    blocked = next(item for item in released.json("state")["blocked"] if item["text"] == "Add tests")
    assert set(blocked["on"].split("; ")) == {"one", "other"}
    assert "format = 2" in released.read(CONFIG)


def test_a_commit_that_fails_takes_the_number_back(released):
    released.write(".git/hooks/prepare-commit-msg", "#!/bin/sh\nexit 1\n", executable=True)
    released.work("Block", "--blocked", "Add tests", "--on", "a runner", status=1)
    assert "format = 1" in released.read(CONFIG)


@pytest.mark.parametrize(
    "ending", ["## Dropped\n- X [q:a1aaaaaa]\n", "## Decisions\n- Y\n  - Why: V\n  - Replaces: X [q:a1aaaaaa]\n"]
)
def test_a_decision_that_format_1_ended_under_the_id_of_a_task_with_its_text_stays_ended(repo, ending):
    both = "## Pending\n- X [q:a1aaaaaa]\n## Decisions\n- X [q:b1bbbbbb]\n  - Why: W\n"
    repo.write_handover("2026-01-01-0900-one", more=both, started="2026-01-01T09:00:00Z")
    assert repo.texts("pending") == repo.texts("decisions") == ["X"]
    repo.write_handover("2026-01-02-0900-two", more=ending, started="2026-01-02T09:00:00Z")
    assert "X" not in (*repo.texts("pending"), *repo.texts("decisions"))


def test_hooks_that_start_an_earlier_install_are_not_relied_on(repo, tmp_path):
    earlier = repo.write("../earlier/bin/python", "#!/bin/sh\nexit 0\n", executable=True)
    library = repo.read(".git/hooks/quaderno.sh")
    repo.write(".git/hooks/quaderno.sh", re.sub("quaderno_python=.*", f"quaderno_python={earlier}", library))
    repo.git("config", "--unset", "quaderno.format")
    assert "git quaderno init" in repo.boot()
    assert "earlier install" in repo.quaderno("doctor", status=1).stdout
    repo.work()
    assert repo.trailers()
    repo.quaderno("init")
    assert repo.refuses_bare_commit()
    assert repo.json("doctor")["ok"]
