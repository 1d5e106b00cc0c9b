"""`commit --next same` writes no file once this session has a handover on this branch."""

import pytest

SAME = ("--next", "same")


@pytest.fixture
def begun(repo):
    """This session has committed one handover on a branch."""
    repo.git("switch", "-qc", "retry")
    repo.work("Begin")
    return repo


@pytest.mark.parametrize("how", ["hooks", "stand-ins", "--no-verify"])
def test_no_file_is_written_and_every_check_accepts_the_trailer(begun, how):
    repo, first = begun, begun.trailers()
    if how == "stand-ins":
        repo.git("config", "core.hooksPath", "")
    repo.work("Tiny", *SAME, *([how] if how == "--no-verify" else []))
    assert repo.files_in() == ["code.py"]
    assert repo.trailers() == first
    assert repo.json("check", "--range", "main..HEAD", "--each-commit")["ok"]
    assert repo.json("check", "--range", "HEAD^..HEAD")["ok"]
    briefing = repo.boot()
    assert "and 1 commit ago)\n1. After Begin" in briefing
    assert "NOT IN ANY HANDOVER" not in briefing


def test_the_commit_belongs_to_its_session_and_can_be_amended(begun):
    repo, first = begun, begun.trailers()
    repo.work("Tiny", *SAME, file="tiny.py")
    repo.change()
    repo.git("commit", "-q", "--amend", "-m", "Tiny, amended")
    assert repo.trailers() == first
    assert [commit["subject"] for commit in repo.json("log")["handovers"][0]["commits"]] == ["Tiny, amended", "Begin"]
    assert [found["id"] for found in repo.json("why", "tiny.py")["handovers"]] == first
    assert repo.json("stats")["gate_coverage"]["value"] == 1


def test_a_plain_commit_is_still_refused_whatever_its_message_says(begun):
    begun.work("Tiny", *SAME)
    assert begun.refuses_bare_commit()
    assert begun.refuses_bare_commit("-m", f"Quaderno-Handover: {begun.trailers()[0]}")
    assert "no handover update" in begun.run("git", "commit", "-C", "HEAD", status=1).stderr


@pytest.mark.parametrize(
    ("before", "flags", "variables"),
    [
        ("true", ("--pending", "More"), {}),
        ("true", (), {"QUADERNO_SESSION": "another"}),
        ("git switch -qc other", (), {}),
        ("git branch -f main", (), {}),
        ("git-quaderno handover --constraint 'A rule'", (), {}),
    ],
)
def test_anything_new_still_gets_a_file(begun, before, flags, variables):
    begun.shell(before)
    begun.work("More", *SAME, *flags, **variables)
    assert len(begun.files_in()) == 2


def test_a_trailer_covers_only_its_own_commit_and_only_for_a_handover_of_its_branch(repo):
    repo.work("On main")
    of_main = repo.trailers()[0]
    repo.git("switch", "-qc", "retry")
    repo.work("Begin")
    for message in ("Bare", f"Borrowed\n\nQuaderno-Handover: {of_main}", "Made up\n\nQuaderno-Handover: 2026-01-01-x"):
        repo.change()
        repo.git("commit", "-qnm", message)
    repo.work("Tiny", *SAME)
    findings = repo.json("check", "--range", "main..HEAD", status=1)["findings"]
    assert [finding["problem"].split('"')[1] for finding in findings] == ["Bare", "Borrowed", "Made up"]
    assert "Without git quaderno: commit a new file .quaderno/handovers/" in findings[0]["fix"]
