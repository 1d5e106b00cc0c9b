"""The user's message, hooks, edits and ignore rules come through a commit as they were."""

import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sandbox import offered

from gitnotebook.git.messages import with_trailers
from gitnotebook.git.repository import Repository

LINES = [
    *("Fix it", "https://example.com/issue/7", "Note:no space", "Key : spaced", "Co-authored-by: A <a@b>", "", ""),
    *("Signed-off-by: A <a@b>", "  folded", "---", "#22 is a number", "Fixes #7", "trailing\xa0", "C:\\path", "città"),
    *("(cherry picked from commit 1234567)", "Conflicts:", "\tfile.py", "Quaderno-Handover: is our trailer", "x: "),
]
messages = st.lists(st.sampled_from(LINES), max_size=6).map(lambda lines: "\n".join(["Subject", *lines]))
OURS = "Quaderno-Handover: 2026-01-01-x"


def stored(repo):
    return repo.run("git", "cat-file", "commit", "HEAD").stdout.partition("\n\n")[2]


@settings(max_examples=150)
@given(messages)
@example("Fix it\n\nhttps://example.com/issue/7")
def test_a_trailer_changes_no_byte_of_any_message_and_git_can_read_it(plain, message):
    def commit(text):
        plain.git("commit", "-q", "--allow-empty", "-F", "-", stdin=text)
        return stored(plain), plain.git("log", "-1", "--format=%(trailers:only,unfold)").splitlines()

    without, _ = commit(message)
    with_ours, trailers = commit(with_trailers(Repository(str(plain.path)), without, [OURS], ""))
    assert with_ours in (f"{without}{OURS}\n", f"{without}\n{OURS}\n")
    assert trailers[-1] == OURS


@pytest.mark.parametrize("way", ["hook", "editor", "commit", "no hooks", "no-verify", "retry"])
def test_every_way_to_commit_keeps_the_message(repo, way):
    message = "Fix it\n\nQuaderno-Handover: is our trailer\xa0\n\nhttps://example.com/issue/7\nCo-authored-by:A <a@b>"
    repo = repo.clone("clone") if way == "no hooks" else repo
    repo.git("config", "trailer.ticket.command", "echo added by git")
    repo.change()
    if way in ("hook", "editor"):
        repo.quaderno("handover", "--summary", "s", "--next", "n")
        repo.git("commit", "-m", message, *(("-e", "-v") if way == "editor" else ()), GIT_EDITOR="true")
    elif way == "retry":
        repo.git("commit", "-m", message, status=1)
        repo.quaderno("commit", "--retry", "--next", "n")
    else:
        repo.quaderno("commit", "-m", message, "--next", "n", *(["-n"] if way == "no-verify" else []))
    assert stored(repo) == f"{message}\nQuaderno-Handover: {repo.handovers()[-1].stem}\n"
    assert repo.trailers(key="Co-authored-by") == ["A <a@b>"]


def own_hook(repo, name, script):
    folder = ".git/hooks.before-quaderno-1" if name == "pre-commit" else ".git/hooks"
    repo.write(f"{folder}/{name}", f"#!/bin/sh\n{script}\n", executable=True)


WRAPPING_FORMATTER = """
for file in $(git diff --cached --name-only -- .quaderno); do
    sed -i 's/^A long message$/A long\\nmessage/; s/^- Item/* Item/; s/^What happened$/What\\nhappened/' "$file"
done
git diff --quiet -- .quaderno
"""


@pytest.mark.parametrize("flags", [(), ("--close",), ("--amend",)])
def test_a_formatters_edit_is_kept_so_that_a_retry_passes(repo, flags):
    repo.work("Before")
    own_hook(repo, "pre-commit", WRAPPING_FORMATTER)
    repo.quaderno("note", "add", "A rule", "--episode", "What happened")
    repo.change()
    refusal = repo.quaderno("commit", "-m", "A long message", "--next", "n", "--pending", "Item", *flags, status=1)
    assert "is kept as it is now" in refusal.stderr
    repo.shell(offered(refusal.stderr, "git quaderno commit"))
    assert "* Item" in repo.git("show", "HEAD")
    assert repo.texts("pending") == ["Item"]
    assert repo.git("status", "--porcelain") == ""


def test_a_hand_edit_made_while_a_failing_commit_runs_is_kept(repo):
    repo.quaderno("handover", "--pending", "Earlier")
    own_hook(
        repo, "pre-commit", "test -e .git/once && exit; touch .git/once; sed -i s/Typed/Edited/ .quaderno/h*/*; false"
    )
    repo.change()
    repo.quaderno("commit", "-m", "x", "--next", "Typed step", status=1)
    repo.quaderno("commit", "--retry")
    assert (repo.json("boot")["next_steps"], repo.texts("pending")) == (["Edited step"], ["Earlier"])


@pytest.mark.parametrize("hook", ["pre-commit", "post-commit"])
def test_a_hook_of_the_users_can_write_to_the_notebook(repo, hook):
    own_hook(repo, hook, "git quaderno verify -- true")
    assert "passed" in repo.work().stderr
    assert [run["command"] for run in repo.json("log")["handovers"][0]["runs"]] == ["true"]
    assert not [name for name in os.listdir(repo.path / ".git") if name.startswith("quaderno-")]


@pytest.mark.parametrize("is_wired", [True, False])
@pytest.mark.parametrize("flags", [(), ("--close",)])
def test_declining_every_hunk_is_refused(repo, is_wired, flags):
    repo = repo if is_wired else repo.clone("clone")
    repo.change(stage=False)
    head = repo.git("rev-parse", "HEAD")
    assert "handover alone" in repo.quaderno("commit", "-pm", "x", "--next", "n", *flags, stdin="n\n", status=1).stderr
    assert (repo.git("rev-parse", "HEAD"), repo.drafts()) == (head, [])
    repo.quaderno("commit", "-pm", "x", "--next", "n", stdin="y\n")
    assert "code.py" in repo.files_in()
    assert repo.trailers()


@pytest.mark.parametrize("rule", [".quaderno/", "/.quaderno/notes/", ".*"])
def test_a_notebook_that_git_ignores_is_never_staged(repo, rule):
    repo.write(".git/info/exclude", rule + "\n")
    assert f"git ignores it, by .git/info/exclude:1:{rule}" in repo.quaderno("note", "add", "Private").stderr
    repo.change(stage=False)
    repo.git("commit", "-am", "Work", QUADERNO_SKIP="private")
    assert repo.files_in() == ["code.py"]


def test_work_is_committed_beside_a_notebook_that_git_has_always_ignored(plain):
    plain.write(".git/info/exclude", ".quaderno/\n")
    assert "git ignores it" in plain.quaderno("init").stderr
    assert "(not staged)" in plain.quaderno("commit", "--allow-empty", "-m", "x", "--next", "Go on").stdout
    assert plain.git("ls-files") == "code.py"
    assert plain.json("boot")["next_steps"] == ["Go on"]


def test_whatever_tells_of_an_ignored_notebook_names_the_rule_and_promises_no_gate(plain):
    plain.write(".git/info/exclude", ".quaderno/\n")
    assert "git commit" not in plain.quaderno("init").stdout
    assert "exclude:1" in plain.quaderno("doctor", status=1).output
    assert "refused" not in plain.boot()
    assert not plain.refuses_bare_commit()


def test_a_committed_notebook_that_is_now_ignored_says_why_commits_are_refused(repo):
    repo.write(".git/info/exclude", ".quaderno/\n")
    refusals = repo.try_bare_commit(), repo.quaderno("commit", "--retry", "--next", "n", status=None)
    for result in (*refusals, repo.quaderno("doctor", status=1)):
        assert result.returncode
        assert "exclude:1" in result.output
        assert "take that rule out" in result.output
    repo.write(".git/info/exclude", "")
    repo.quaderno("commit", "--retry", "--next", "n")
    assert repo.trailers()


HOOKS_OFF = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}


@pytest.mark.parametrize("where", ["fresh clone", "hooks switched off"])
def test_commit_runs_every_check_where_gits_hooks_will_not(repo, where):
    repo.quaderno("note", "add", "Never print", "--forbid", "print")
    repo.git("commit", "-qm", "Note")
    repo.configure("[[validator]]\nname = 'lint'\nrun = 'test ! -e broken'")
    repo, options = (repo.clone("clone"), {}) if where == "fresh clone" else (repo, HOOKS_OFF)
    repo.write("pre-commit", "#!/bin/sh\ntouch ran\n", executable=True)

    def refusal(name, content):
        repo.write(name, content)
        repo.git("add", name)
        result = repo.quaderno("commit", "-m", "x", "--next", "n", status=1, QUADERNO_TRUST="1", **options)
        repo.git("reset", "-q", "--hard")
        return result.stderr

    assert "forbids this line" in refusal("a.py", "print(1)\n")
    assert "validator lint failed" in refusal("broken", "")
    assert "secret" in refusal(".quaderno/MANUAL.md", "ghp" + "_" + "Zq8mK2vXw7Lp4Rt9Bn3Hc6Jd1Fg5Sy0AeUiO\n")
    assert "not TOML" in refusal(".quaderno/config.toml", "format =\n")
    repo.work(**options)
    assert repo.trailers()
    assert not (repo.path / "ran").exists()


def test_the_users_hooks_still_run_where_ours_are_not_wired(repo):
    clone = repo.clone("clone")
    for name in ("pre-commit", "commit-msg", "post-commit"):
        clone.write(f".git/hooks/{name}", '#!/bin/sh\necho "${0##*/}$(git config core.hooksPath)" >> .git/ran\n', True)
    clone.work()
    assert clone.read(".git/ran").split() == ["pre-commit", "commit-msg", "post-commit"]
    assert clone.trailers()
