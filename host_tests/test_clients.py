"""The real clients, headless, with an empty home and a cleared environment, against the mock model."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest
from mock_model import MockModel
from sandbox import new_repository, required, sealed_environment, start_notebook

STEP = "1. Parse the date form"
LESSON = "Never touch that file"
REMINDER = "no handover tells of this session"


def claude(repo, model, home, prompt, resume):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1", "DISABLE_AUTOUPDATER": "1"}
    resuming = ["-c"] if resume else []
    words = [*resuming, "-p", prompt, "--permission-mode", "default", "--allowedTools", "Bash"]
    return repo.run(required("claude"), *words, ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="none", **quiet)


def codex(repo, model, home, prompt, resume):
    provider = f'name = "mock", base_url = "{model.url}/v1", env_key = "MOCK_KEY", wire_api = "responses"'
    settings = [
        *('model = "gpt-5.5"', 'model_provider = "mock"', f"model_providers.mock = {{ {provider} }}"),
        *("model_auto_compact_token_limit = 50000", "check_for_update_on_startup = false"),
        *("analytics.enabled = false", "feedback.enabled = false", 'sandbox_mode = "danger-full-access"'),
        *(f"features.{name} = false" for name in ("plugins", "apps", "daemon_auto_start", "daemon_updates")),
        f'projects."{repo.path}".trust_level = "trusted"',
    ]
    repo.write(home / ".codex/config.toml", "\n".join(settings))
    resuming = ["resume", "--last"] if resume else []
    words = ["exec", "--dangerously-bypass-hook-trust", *resuming, prompt]
    return repo.run(required("codex"), *words, MOCK_KEY="none")


def gemini(repo, model, home, prompt, resume):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "model": {"compressionThreshold": 0.5 if not resume else 0.0001},
    }
    repo.write(home / ".gemini/settings.json", json.dumps(settings))
    resuming = ["-r", "latest"] if resume else []
    words = [*resuming, "-p", prompt, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"]
    access = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return repo.run(required("gemini"), *words, **access)


CLIENTS = {"claude-code": claude, "codex": codex, "gemini": gemini}


@pytest.fixture(params=CLIENTS)
def session(request, tmp_path):
    environment = sealed_environment(tmp_path / "home")
    environment["PATH"] += os.pathsep + str(Path(required("node")).parent)
    with mock.patch.dict(os.environ, environment, clear=True), MockModel() as model:
        repo = start_notebook(new_repository(tmp_path / "project"), "--agent", request.param)
        repo.quaderno("note", "add", LESSON, "--command", "touch forbidden")
        repo.quaderno("note", "add", "List before you look", "--error", "cannot access")
        repo.work("Set up", "--next", STEP[3:])

        def ask(prompt, *commands, resume=False):
            model.commands, model.turns = list(commands), []
            CLIENTS[request.param](repo, model, tmp_path / "home", prompt, resume)
            return model.turns

        yield request.param, repo, model, ask
        model.shutdown()


def test_briefed_at_start_stopped_once_and_reminded_once(session):
    _, repo, _, ask = session
    counting = "touch forbidden; echo ran >> runs"
    turns = ask("Add retries", counting, counting, "ls nowhere", None, "echo ignoring it >> runs")
    assert STEP in turns[0]
    assert "held back once" in turns[1]
    assert turns[-1].count("held back once") == 1
    assert "has met this error before" in turns[3]
    assert repo.read("runs") == "ran\nignoring it\n"
    assert len(turns) == 6
    assert REMINDER not in turns[3]
    assert turns[5].count(REMINDER) == turns[4].count(REMINDER) > 0


def test_a_lesson_arrives_with_the_prompt_and_the_users_rule_is_offered_for_the_record(session):
    _, repo, _, ask = session
    repo.quaderno("note", "add", "Give each xdist worker its own port", "--episode", "Derive it from the worker's id.")
    turns = ask("The xdist workers fight over one port. From now on, write tests first.")
    assert "Derive it from the worker's id." in turns[0]
    assert "The xdist workers fight" in turns[0]
    assert "--constraint 'From now on, write tests first.' --by user" in turns[1]
    assert len(turns) == 2


def test_briefed_again_after_a_compaction(session):
    host, _, model, ask = session
    model.tokens = {"claude-code": 100, "codex": 60_000, "gemini": 700_000}[host]
    filler = ["seq 3000"] * 3 if host == "gemini" else []
    turns = ask("Add retries to the uploader", "echo half > half.py", *filler)
    if host == "claude-code":
        ask("/compact", resume=True)
    if host != "codex":
        model.tokens = 100
        turns = ask("Go on", "true", resume=True)
    after = turns[-1].partition("THIS SESSION, BEFORE THE COMPACTION")[2]
    assert "half.py" in after
    assert STEP in turns[-1]
    assert "request: Add retries to the uploader" in after
