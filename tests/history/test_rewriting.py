"""Whatever git does to the commits, nothing conflicts and the state comes out the same."""

import itertools

import pytest


@pytest.mark.parametrize(
    "landing",
    [
        "git merge --no-edit side",
        "git merge --squash side && git commit -m Squashed",
        "git rebase main side && git switch main && git merge side",
        "git cherry-pick side side~1",
    ],
)
def test_a_branch_lands_without_conflict_and_keeps_its_links(repo, landing):
    repo.work("Open", "--pending", "shared")
    repo.git("switch", "-qc", "side")
    repo.work("One", "--done", "shared", "--pending", "both", file="one.py", QUADERNO_SESSION="side")
    repo.work("Two", "--close", file="two.py", QUADERNO_SESSION="side")
    repo.git("switch", "-q", "main")
    repo.work("Meanwhile", "--pending", "Both.", "--close")
    repo.shell(landing)
    assert (len(repo.texts("pending")), repo.texts("completed")) == (1, ["shared"])
    side = next(session for session in repo.json("log")["handovers"] if session["branch"] == "side")
    assert [file["path"] for file in side["files"]] == ["one.py", "two.py"]
    assert repo.json("boot")["unmerged"] == []


def test_the_state_is_the_same_in_every_merge_order(repo):
    repo.work("Open", "--pending", "shared", "--decide", "old", "--why", "w")
    branches = {
        "a": ("--done", "shared", "--decide", "new a", "--why", "w", "--replaces", "old"),
        "b": ("--blocked", "shared", "--on", "x", "--pending", "twice"),
        "c": ("--pending", "Twice", "--decide", "new c", "--why", "w", "--replaces", "old"),
    }
    for name, flags in branches.items():
        repo.git("switch", "-qc", name, "main")
        repo.work(name, *flags, file=f"{name}.py")
    states = []
    for order in itertools.permutations(branches):
        repo.git("switch", "-q", "--detach", "main")
        for name in order:
            repo.git("merge", "-q", "--no-edit", name)
        states.append(repo.json("state"))
    assert all(state == states[0] for state in states)
    assert (len(states[0]["pending"]), states[0]["blocked"], len(states[0]["disagreements"])) == (1, [], 1)


def test_an_old_handovers_commit_is_found_beyond_the_recent_ones(repo):
    repo.work("Long ago", QUADERNO_SESSION="old")
    old = repo.handovers()[-1].stem
    repo.shell("for n in $(seq 200); do git commit -q --allow-empty --no-verify -m Filler; done")
    assert [commit["subject"] for commit in repo.json("show", old)["commits"]] == ["Long ago"]
    assert "over 40 commits ago" in repo.boot()
