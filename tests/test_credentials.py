"""The tokens here are made up, and put together at run time so that no scanner takes this file for a leak."""

import json

import pytest

from gitnotebook.credentials import masked, secret_findings

BODY = "Zq8mK2vXw7Lp4Rt9Bn3Hc6Jd1Fg5Sy0AeUiO"
TOKEN = "ghp" + "_" + BODY


@pytest.mark.parametrize(
    "text",
    [
        *(prefix + BODY for prefix in ("ghp_", "ghp\\_", "github_pat_", "glpat-", "xoxb-12-", "sk-ant-api03-", "hf_")),
        *(prefix + BODY for prefix in ("sk_live_", "AIza", "Authorization: Bearer ", "API_KEY=", '"password": "')),
        *(prefix + BODY for prefix in ("**Token:** `", "aws_secret_access_key = /", "Authorization: token ")),
        *(
            prefix + BODY[:12]
            for prefix in ("DB_PASS=", "mysql --password ", "mysql -u root -p", "my password is ", "curl -u admin:")
        ),
        *(prefix + "9f8e7d6c5b" * 4 for prefix in ("Bearer ", "api_key=", "API key: ", "GITHUB_TOKEN: ", "token = ")),
        *(prefix + "9f8e7d6c" * 8 for prefix in ('"secret": "', "password: ", "--token ")),
        "HEROKU_API_KEY=" + "-".join(["4972fc64", "0b1e", "4c7a", "9d3e", "5a6b7c8d9e0f"]),
        "AKIA" + BODY[:16].upper(),
        f"postgres://admin:{BODY}@db.internal/app",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{BODY}\n",
    ],
)
def test_a_credential_is_found_and_masked(text):
    assert [finding.line for finding in secret_findings("f", f"one\nsee {text} here")] == [2]
    assert BODY[:8] not in masked(text).replace(BODY[:8].upper(), BODY[:8])
    assert masked(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "token: 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "The secret: 4972fc64-0b1e-4c7a-9d3e-5a6b7c8d9e0f, and token=r7d2e6vb",
        "Rotate the token: [q:r7d2e6vb] in 2026-12-25-105111-retry-uploads-k3f9qa",
        "export API_KEY=$OPENAI_API_KEY; password = <yours>; secret: ${{ secrets.S3_KEY }}",
        "postgres://user:password@localhost:5432/db and https://example.com:8080/a@b",
        "token = get_token_v2(), api_key: config/keys2.yaml, secret: my-app-secret-v2",
        "token: cl100k_base, Password: Argon2id, secret: HMAC-SHA256, postgres://postgres:postgres@localhost/db",
        "A task-list-with-many-words-in-it and sk-learn-style-estimators-are-fine",
        "api_key=" + "0" * 40,
        f"{TOKEN} <!-- quaderno:allow-secret -->",
    ],
)
def test_what_only_looks_like_one_is_left_alone(text):
    assert not secret_findings("f", text)


def stored_anywhere(repo):
    files = [path for path in repo.path.rglob("*") if path.is_file()]
    objects = repo.git("cat-file", "--batch-all-objects", "--batch")
    return BODY in objects or any(
        BODY.encode() in path.read_bytes() or BODY[:20].lower() in str(path) for path in files
    )


def test_no_writer_stores_or_repeats_one(repo):
    repo.change()
    refused = [
        repo.quaderno("handover", "--problem", f"401 with {TOKEN}", status=1),
        repo.quaderno("handover", "--decide", TOKEN, status=1),
        repo.quaderno("handover", "--from", "-", stdin=json.dumps({"summary": [TOKEN]}), status=1),
        repo.quaderno("commit", "-m", TOKEN, "--next", "n", status=1),
        repo.quaderno("note", "add", "A rule", "--command", TOKEN, status=1),
        repo.quaderno("state", "--from", "-", stdin=f"## Pending\n- {TOKEN}", status=1),
    ]
    assert all("GitHub token" in result.stderr and BODY not in result.output for result in refused)
    result = repo.quaderno("verify", "--", "echo", TOKEN)
    assert "masked" in result.stderr
    assert BODY not in result.stderr
    assert result.stdout == TOKEN + "\n"
    assert not stored_anywhere(repo)
    repo.quaderno("handover", "--risk", f"The fixture {TOKEN} is fake (quaderno:allow-secret)")
    repo.work()


@pytest.mark.parametrize("path", ["handovers/2026-01-01-0900-x.md", "MANUAL.md", "skills/a/SKILL.md"])
def test_the_hook_names_the_line_and_nothing_repeats_the_value(repo, path):
    repo.write(f".quaderno/{path}", f"## Summary\ns\n## Next\n- n\n## Decisions\n- Use {TOKEN}\n")
    repo.git("add", "-A")
    error = repo.run("git", "commit", "-m", "x", status=1).stderr
    assert f"{path}:6: secret" in error
    assert BODY not in error + repo.boot() + repo.quaderno("show", "manual").stdout + repo.quaderno("state").stdout
    assert not any(BODY.encode() in cache.read_bytes() for cache in (repo.path / ".git/quaderno/cache").iterdir())


def test_the_range_check_finds_one_that_a_later_commit_removed(repo):
    repo.git("switch", "-qc", "side")
    for text in (TOKEN, "clean"):
        repo.write(".quaderno/MANUAL.md", text)
        repo.git("commit", "-qam", "Manual", "--no-verify")
    assert "still in the history" in repo.quaderno("check", "--range", "main", status=1).stdout


def test_one_in_a_commit_message_is_not_repeated(repo):
    repo.git("switch", "-qc", "side")
    repo.change()
    repo.git("commit", "-qnm", f"Use {TOKEN}")
    repo.try_bare_commit("-m", f"Quaderno-Skip: {TOKEN}")
    for words in ("boot", "show HEAD", "log --json", "review main --json", "why code.py", "check --range main"):
        assert BODY not in repo.quaderno(*words.split(), status=None).output
