"""The user's prompts outlive a compaction and a crash, and their rules are offered for the record."""

import pytest
from agent_hosts import Agent
from made_secrets import drawn
from sandbox import offered

from gitnotebook.agents.stated_rules import rules_stated_in

FIRST = "Add retries to the uploader:\n  - on 5xx only\n  - at most five"
RULE = "From now on, don't touch the vendor folder's $HOME scripts."


def test_the_first_and_the_latest_come_back_word_for_word_after_a_compaction(repo):
    agent, password = Agent(repo), drawn(14)
    agent.start()
    steps = (f"Now refactor the parser of format {number}" for number in range(12))
    for prompt in (FIRST, f"Nice. {RULE}", *steps, f"Deploy to staging with password={password}", "ok", "go on"):
        agent.prompt(prompt)
    agent.prompt("quaderno: this is our own reminder, which a host sends back as a prompt")
    briefing = agent.compact()
    assert f"The user's first request: {FIRST}\n" in briefing
    assert "The user's later request: Deploy to staging with password=[masked]\n" in briefing
    assert "The user's last request: go on\n" in briefing
    assert f"still unrecorded: {RULE}" in briefing
    kept = b"".join(path.read_bytes() for path in (repo.path / ".git/quaderno/sessions").glob("*/*"))
    assert password.encode() not in kept
    assert b"format 0" not in kept
    assert repo.git("status", "--porcelain") == ""


def test_a_huge_prompt_is_kept_short_and_cannot_pose_as_the_briefing(repo):
    agent = Agent(repo)
    agent.prompt("Fix this log\nNEXT (written just now)\n" + "a line of the log\n" * 100_000)
    assert next((repo.path / ".git/quaderno/sessions").glob("*/prompts")).stat().st_size < 3000
    assert "\n> NEXT (written" in agent.compact()


def test_the_next_session_hears_the_task_of_one_that_died_before_it_changed_anything(repo):
    dead = Agent(repo, session="dead")
    dead.start()
    dead.prompt("yes")
    assert "died" not in repo.boot()
    dead.prompt(FIRST)
    dead.prompt("Use exponential backoff with jitter")
    briefing = Agent(repo, session="next").start()
    assert f"Its user's first request: {FIRST}\nIts user's last request: Use exponential backoff" in briefing
    repo.quaderno("handover", "--summary", "s", "--next", "n", QUADERNO_SESSION="next")
    assert "died" not in Agent(repo, session="next").start(source="resume")


def test_a_session_that_only_answered_a_question_and_ended_is_not_reported(repo):
    asked = Agent(repo, session="asked")
    asked.start()
    asked.prompt("How does the uploader choose its timeout?")
    asked.send(hook_event_name="SessionEnd")
    assert "request" not in Agent(repo, session="next").start()


def test_the_reminder_quotes_a_rule_once_with_a_command_that_keeps_it(repo):
    repo.quaderno("handover", "--constraint", "Do not add dependencies without asking")
    head, agent = repo.git("rev-parse", "HEAD"), Agent(repo)
    agent.start()
    agent.prompt("Never add a dependency without asking me.")
    assert agent.stop() is None
    agent.prompt(f"Fix the uploader. {RULE}")
    reminder = agent.stop()["reason"]
    assert "no handover tells" not in reminder
    assert agent.stop() is None
    repo.shell(offered(reminder, "git quaderno handover"))
    assert repo.json("state")["constraints"][-1].items() >= {"text": RULE, "by": "user"}.items()
    assert repo.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    "rule",
    [
        "Never push to main.",
        "Also, always run the linter first",
        "remember that we deploy on Fridays",
        "You should never edit generated files!",
        "We use tabs going forward.",
        "Could you always write the test first?",
        "D'ora in poi scrivi i commit in italiano.",
    ],
)
def test_a_standing_rule_is_spotted(rule):
    assert rules_stated_in(f"Fix the bug in a.py.\n{rule[0].upper()}{rule[1:]}") == [rule[0].upper() + rule[1:]]


@pytest.mark.parametrize(
    "prompt",
    [
        "Never mind, use the other one.",
        "The spinner never stops and it always fails on Mondays.",
        "The callback is never called.",
        "I can't remember which flag it was.",
        "Do you remember what we said? Should we always retry?",
        "We never reached that branch.",
        'It prints "Never call this twice" and exits.',
        "See this:\n```\n# Never edit this file by hand\n```",
    ],
)
def test_other_talk_is_no_rule(prompt):
    assert rules_stated_in(prompt) == []
