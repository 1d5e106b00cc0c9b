"""Whether a commit needs a handover gets one answer, whoever asks."""

import pytest

CONFIG = "[gate]\nexempt_authors = ['bot@example.com', 'Renovate*']\nexempt = ['*.lock']"
COMMITS = {
    "an exempt address": (False, {"GIT_AUTHOR_EMAIL": "bot@example.com"}, "Bump", "code.py"),
    "an exempt name": (False, {"GIT_AUTHOR_NAME": "Renovate Bot"}, "Bump", "code.py"),
    "an exempt path": (False, {}, "Bump", "uv.lock"),
    "a fixup": (False, {}, "fixup! First", "code.py"),
    "a revert": (False, {}, "Undo\n\nThis reverts commit 1234567.", "code.py"),
    "a pick": (False, {}, "Fix\n\n(cherry picked from commit 1234567)", "code.py"),
    "plain work": (True, {}, "Work", "code.py"),
}


@pytest.mark.parametrize("kind", COMMITS)
def test_the_hook_commit_the_range_check_boot_log_and_stats_agree(repo, kind):
    is_needed, author, message, file = COMMITS[kind]
    repo.configure(CONFIG)
    repo.git("tag", "base")
    answers = {}
    for name, command in {"hook": ("git", "commit"), "commit": ("git", "quaderno", "commit")}.items():
        repo.change(file)
        answers[name] = bool(repo.run(*command, "-m", message, status=None, **author).returncode)
    repo.change(file)
    repo.git("commit", "-qnm", message, **author)
    answers["range"] = bool(repo.json("check", "--range", "base", status=None)["uncovered"])
    answers["boot"] = "NOT IN ANY HANDOVER" in repo.boot()
    answers["log"] = bool(repo.json("log")["uncovered"])
    answers["stats"] = bool(repo.json("stats")["gate_coverage"]["commits"])
    assert answers == dict.fromkeys(answers, is_needed)


@pytest.mark.parametrize(
    "config", ["[[validator]\nrun = 'false'", "[[validators]]\nrun = 'false'", "[validator]\nname = 'a'\nrun = 'false'"]
)
def test_a_committed_config_that_switches_its_validators_off_is_named_at_each_commit(repo, config):
    repo.write(".quaderno/config.toml", f"format = 1\n{config}\n")
    repo.git("commit", "-qnam", "Break it")
    repo.git("tag", "base")
    for _ in range(2):
        assert ".quaderno/config.toml:2" in repo.work().stderr
    assert ".quaderno/config.toml:2" in repo.quaderno("check", "--range", "base").stdout


def test_a_forbidding_note_that_cannot_be_read_is_named_at_each_commit(repo):
    repo.write(".quaderno/notes/0001-aaaa-x.md", "---\nforbid: [print\n---\n# Never print\n")
    repo.shell("git add -A && git commit -qnm Broken")
    assert "was not applied" in repo.work().stderr
