"""What the user said holds in the whole clone, goes in with the next work, and comes with what overtook it."""

import pytest
from agent_hosts import EDIT, SHELL, Agent, context

from gitnotebook.store.index import KEEP_FEW

RULE = ("--constraint", "Never push", "--by", "user")
FIX = "Fixed nginx on staging"
LONG_AGO = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}
A_PERSON = {"QUADERNO_SKIP": "by hand", "GIT_AUTHOR_NAME": "Teammate"}


def test_a_rule_holds_on_other_branches_until_it_is_ended_on_any(repo):
    agent = Agent(repo)
    repo.git("switch", "-qc", "f")
    repo.work("Old", *RULE, "--decide", "Try a cache", "--why", "speed", **LONG_AGO)
    repo.git("switch", "-qc", "g", "main")
    briefing = agent.start()
    assert "On f: Constraint [q:" in briefing
    assert "Try a cache" not in briefing
    found = repo.json("search", "never push", "--kind", "item")["results"]
    assert [each["from"] for each in (*found, *repo.json("state")["other_branches"])] == ["f", "f"]
    repo.work("Allow", "--constraint", "Push only tags", "--by", "user", "--replaces", found[0]["id"], file="g.py")
    assert "Never push" not in repo.boot().partition("FROM OTHER")[2]
    repo.git("switch", "-q", "main")
    assert [each["text"] for each in repo.json("search", "push", "--kind", "item")["results"]] == ["Push only tags"]
    assert "(on g)" in context(agent.tool(SHELL, "ls"))
    repo.work("Free", "--drop", "Push only tags", file="main.py")
    assert "FROM OTHER" not in repo.boot()
    repo.shell("git merge -q --no-edit f && git merge -q --no-edit g")
    assert repo.texts("constraints") == []


def test_a_squashed_branch_that_is_left_over_neither_repeats_nor_revives_its_rule(repo):
    repo.git("switch", "-qc", "f")
    repo.work("Rule", *RULE)
    repo.shell("git branch before main && git switch -q main && git merge -q --squash f && git commit -qm Squash")
    assert repo.boot().count("Never push") == 1
    repo.work("Free", "--drop", "Never push")
    for branch in ("main", "before"):
        repo.git("switch", "-q", branch)
        assert "Never push" not in repo.boot()


def test_a_drafts_steps_are_not_those_of_the_worktree_that_carries_it(repo):
    second = repo.worktree("second")
    repo.git("switch", "-qc", "f")
    repo.work("On f", "--next", "Step of f")
    repo.git("switch", "-q", "main")
    repo.quaderno("handover", "--summary", "s", "--next", "Step of main", *RULE, QUADERNO_SESSION="other")
    repo.git("switch", "-q", "f")
    briefing = second.boot()
    assert "Next there: Step of f" in briefing
    assert "On main: Constraint" in briefing
    assert "On main: Constraint" in repo.boot()


@pytest.mark.parametrize(
    "committing",
    [
        "git quaderno commit -qm Work --next More",
        "git add -A && git quaderno commit -qm Work --next More",
        "git add -A && QUADERNO_SKIP=reason git commit -qm Work",
    ],
)
def test_a_rule_in_a_draft_stands_on_main_after_a_squash(repo, committing):
    repo.git("switch", "-qc", "f")
    repo.quaderno("handover", *RULE, QUADERNO_SESSION="first")
    assert "--adopt" not in repo.boot(QUADERNO_SESSION="second")
    repo.change()
    repo.shell(committing, QUADERNO_SESSION="second")
    repo.shell("git switch -q main && git merge -q --squash f && git commit -qnm Squash && git branch -qD f")
    assert repo.texts("constraints") == ["Never push"]
    repo.work("Later", QUADERNO_SESSION="third")
    assert not repo.drafts()
    clone = repo.clone("clone")
    assert (clone.texts("constraints"), clone.json("boot")["next_steps"]) == (["Never push"], ["After Later"])


def test_a_draft_is_found_everywhere_blocks_nobody_and_goes_in_with_the_next_work(repo):
    second = repo.worktree("second")
    repo.git("branch", "docs")
    repo.work("Earlier", file="main.py")
    flags = ("--summary", FIX, "--next", "Watch the logs", "--problem", "It gave 502", "--fix", "Reload")
    repo.quaderno("handover", *flags, *RULE, QUADERNO_SESSION="ops")
    assert [each["text"] for each in second.json("search", "staging nginx")["results"]] == [FIX]
    repo.git("switch", "-q", "docs")
    assert [each["from"] for each in repo.json("search", "staging nginx")["results"]] == ["main"]
    assert repo.try_bare_commit("-a", **A_PERSON).returncode == 0
    assert (repo.files_in(), repo.git("diff", "--cached")) == (["code.py"], "")
    repo.work("Docs")
    committed = repo.git("show", "HEAD")
    assert all(text in committed for text in (FIX, "It gave 502", "Never push"))
    assert "Watch the logs" not in committed
    repo.work("More docs")
    assert len(repo.trailers()) == 1
    repo.git("switch", "-q", "main")
    assert repo.json("boot")["next_steps"] == ["Watch the logs"]


def test_a_live_sessions_draft_keeps_what_waits_for_its_own_work(repo):
    repo.work("Open", "--pending", "Add retries")
    repo.change(stage=False)
    repo.quaderno("handover", "--done", "Add retries", *RULE, QUADERNO_SESSION="a")
    repo.quaderno("handover", "--private", "--constraint", "Keep the secret", QUADERNO_SESSION="a")
    before = repo.drafts()[0].read_bytes()
    repo.write(".git/hooks.before-quaderno/pre-commit", "#!/bin/sh\n! test -e .git/refuse\n", executable=True)
    refusing = repo.write(".git/refuse", "")
    repo.work("Refused", file="b.py", status=None, QUADERNO_SESSION="b")
    assert [path.read_bytes() for path in repo.drafts()] == [before]
    refusing.unlink()
    repo.work("Other", file="b.py", QUADERNO_SESSION="b")
    clone = repo.clone("clone")
    assert (clone.texts("constraints"), clone.texts("pending")) == (["Never push"], ["Add retries"])
    repo.work("Retries", QUADERNO_SESSION="a")
    assert (repo.drafts(), repo.texts("completed"), repo.texts("constraints")) == ([], ["Add retries"], ["Never push"])


def test_a_rule_comes_with_the_commit_that_changed_its_files_without_a_handover(repo):
    decision, subject = ("--decide", "MAX stays 2", "--path", "c.py"), "Raise MAX to 5"
    repo.work("Decide", *decision, "--why", "load", "--by", "user", file="c.py")
    repo.work("Told", file="c.py")
    repo.try_bare_commit(file="other.py", **A_PERSON)
    assert "changed since" not in context(Agent(repo).tool(EDIT, str(repo.path / "c.py")))
    repo.change("c.py")
    repo.git("commit", "-qm", subject, **A_PERSON)
    item = repo.id_of("decisions", "MAX stays 2")
    for command in (["boot"], ["state"], ["show", item], ["search", "stays"], ["why", "c.py"], ["tidy"]):
        assert f'"{subject}" (Teammate)' in repo.quaderno(*command).stdout, command
    assert subject in context(Agent(repo, session="s2").tool(EDIT, str(repo.path / "c.py")))
    assert subject in Agent(repo, session="s3").prompt("Please change the value that MAX stays at in the code")
    assert [each["subject"] for each in repo.json("state")["decisions"][0]["changed_since"]] == [subject]
    repo.shell(repo.json("tidy")["suggestions"][0]["keep"])
    assert repo.json("tidy")["suggestions"] == []


def test_the_later_changes_of_many_branches_are_read_once_and_followed(repo, tmp_path):
    for number in range(KEEP_FEW + 2):
        repo.git("switch", "-qc", f"topic-{number}", "main")
        repo.write_handover(f"2020-01-01-{number}", more=f"## Constraints\n- Rule {number}\n  - Paths: c.py\n")
        repo.git("commit", "-qm", "Rule", "--no-verify")
    repo.git("switch", "-q", "main")
    assert repo.boot("--full").count(": Constraint") == KEEP_FEW + 2
    trace = tmp_path / "trace"
    assert "changed since" not in repo.boot("--full", GIT_TRACE=str(trace))
    assert trace.read_text().count("rev-list") < 5
    repo.git("switch", "-q", "topic-0")
    repo.change("c.py")
    repo.git("commit", "-qm", "Overturn it", **A_PERSON)
    repo.git("switch", "-q", "main")
    for _ in range(2):
        assert repo.boot("--full").count('"Overturn it" (Teammate)') == 1
