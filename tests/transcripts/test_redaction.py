from pathlib import Path

import pytest
from made_secrets import KEY, drawn, key_body, leaks, pem, service_account
from made_transcripts import ClaudeCode

from gitnotebook.transcripts.redaction import redacted

BODY = key_body()


def test_no_part_of_a_key_is_indexed_or_drafted(repo, quaderno, episodes, index_folder):
    listing = "\n".join(f"{number:6}\t{line}" for number, line in enumerate(pem(BODY)[:-1]))
    session = ClaudeCode(repo.path).ask(f"Use {service_account(BODY)}").say(listing)
    episodes(session.run("head key.pem; false", f"{listing}\nerror: cut short", 1))
    stored = "".join(path.read_text(errors="replace") for path in index_folder.iterdir())
    assert not leaks(stored + quaderno("transcript", "draft").out, *BODY)
    assert "cut short" in stored


def test_prose_between_a_mention_of_each_end_of_a_key_stays():
    text = f"It starts with -----BEGIN {KEY}-----, has base64 in the middle, and ends with -----END {KEY}-----."
    assert redacted(text) == text


@pytest.mark.parametrize("secret", ["\n".join(pem(BODY)), f'password = "{drawn(6)} {drawn(7)} {drawn(8)} {drawn(9)}"'])
def test_a_cut_through_a_secret_leaves_no_part_of_it(secret):
    words = [word.strip('"') for word in secret.split() if len(word) > 5 and not word.startswith(("-", "pass"))]
    for kept in range(1, len(secret), len(secret) // 25):
        assert not leaks(redacted(("so " * 6000)[: 15_999 - kept] + f" {secret} " + "so " * 9000), *words)
        assert not leaks(redacted("so " * 9000 + f"{secret} " + ("so " * 6000)[: 15_999 - kept]), *words)


def test_a_draft_and_a_lesson_name_the_home_folder_as_a_tilde(repo, quaderno, episodes):
    home = Path.home()
    for _ in range(2):
        session = ClaudeCode(repo.path).ask(f"Read {home}/todo.txt").say(f"It is in {home}.")
        session.run(f"{home}/venv/bin/pytest", f"OSError: cannot open the socket in {home}/run/db", 1)
        episodes(session.run(f"{home}/venv/bin/pytest --no-db").plan({f"Clean {home}/cache": "pending"}))
    draft, lessons = quaderno("transcript", "draft").out, quaderno("transcript", "lessons").out
    assert all(path in draft for path in ("~/todo.txt", "~/venv/bin/pytest", "~/run/db", "~/cache"))
    assert "--command" in lessons
    assert str(home) not in draft + lessons.replace("\\", "")
