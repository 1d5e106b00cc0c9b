"""Whom the gate applies to by default, and what `init --gate` offers."""

import pytest

from gitnotebook.format.config_parser import parse_config
from gitnotebook.gate.rule import is_exempt_author


@pytest.mark.parametrize(
    ("setting", "exempt"),
    [
        ("", ["renovate[bot]"]),
        ("exempt_authors = []", []),
        ("exempt_authors = ['*[bot]', '*bot', '!renovate*']", ["copilot-swe-agent[bot]", "Talbot"]),
    ],
)
def test_bots_are_exempt_by_default_but_not_the_agents_among_them(setting, exempt):
    config = parse_config("config.toml", f"format = 2\n[gate]\n{setting}".encode())
    names = ["renovate[bot]", "copilot-swe-agent[bot]", "Talbot"]
    assert [name for name in names if is_exempt_author(config, name, "a@example.com")] == exempt


def test_init_chooses_the_gate_and_can_change_it(repo):
    def choose(gate):
        repo.quaderno("init", "--gate", gate)
        repo.git("commit", "-qm", f"Gate: {gate}", ".quaderno/config.toml")
        return repo.refuses_bare_commit(), repo.refuses_bare_commit(CLAUDECODE="1")

    assert choose("agents") == (False, True)
    assert choose("branch") == (False, False)
    assert 'policy = "branch"' in repo.read(".quaderno/config.toml")
    assert choose("commit") == (True, True)
    assert "Without git quaderno: commit a new file" in repo.try_bare_commit().stderr
