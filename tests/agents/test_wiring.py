"""The start hook wires our git hooks in a fresh clone, and nowhere that it would be in someone's way."""

import pytest
from agent_hosts import Agent


def test_a_fresh_clone_is_wired_and_no_tracked_file_or_other_hook_changes(repo):
    clone = repo.clone("fresh")
    theirs = clone.write(".git/hooks/pre-push", "#!/bin/sh\necho lfs\n", executable=True)
    assert "VALIDATORS (hooks active)" in Agent(clone).start()
    assert clone.git("status", "--porcelain") == ""
    assert theirs.read_text() == "#!/bin/sh\necho lfs\n"
    assert clone.refuses_bare_commit()


@pytest.mark.parametrize(
    "choice",
    [
        "git quaderno init --no-hooks",
        "git quaderno init && git quaderno uninstall",
        "echo true > .git/hooks/pre-commit",
        "git config core.hooksPath .githooks",
    ],
)
def test_a_choice_or_another_hook_is_respected(repo, choice):
    clone = repo.clone("fresh")
    clone.shell(choice)
    assert "(hooks not wired)" in Agent(clone).start()
    assert not list(clone.path.rglob("quaderno.sh"))


def test_a_notebook_that_someone_else_has_just_started_is_no_abandoned_draft(plain):
    plain.quaderno("init")
    briefing = Agent(plain).start()
    assert "The notebook is not committed yet: git commit" in briefing
    assert "--adopt" not in briefing
