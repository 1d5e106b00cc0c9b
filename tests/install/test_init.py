import os
import tomllib

import pytest
from sandbox import Repo, new_repository

from gitnotebook.install import source

RECORDING_HOOK = '#!/bin/sh\n. "$(dirname "$0")/helper.sh"\necho "$(basename "$0") $NAME $#" >> .git/ran\n'


def snapshot(repo):
    paths = [*(repo.path / ".quaderno").rglob("*"), *(repo.path / ".git").glob("hooks*/*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_init_makes_a_notebook_whose_own_commit_passes_and_is_safe_to_repeat(plain):
    plain.change("sub/a.py")
    assert "git quaderno boot" in plain.quaderno("init", "--project", 'L\'"età"', cwd="sub").stdout
    before = snapshot(plain)
    plain.quaderno("init")
    assert snapshot(plain) == before
    plain.git("commit", "-m", "Start")
    plain.quaderno("check")
    assert plain.trailers()
    assert plain.boot().startswith('QUADERNO L\'"età" |')
    assert plain.git("check-attr", "merge", ".quaderno/CURRENT_STATE.md").endswith("quaderno-state")
    assert "CURRENT_STATE.md merge=union" in plain.read(".quaderno/.gitattributes")
    assert str(plain.path) not in plain.git("show", "HEAD")


def test_outside_a_repository_or_without_a_notebook(plain, tmp_path):
    assert "git init" in Repo(tmp_path / "home").quaderno("init", status=2).stderr
    for command in ("boot", "state", "check", "log"):
        assert "git quaderno init" in plain.quaderno(command, status=2).stderr


def test_flags_change_only_their_keys_and_a_source_is_never_local_or_secret(repo):
    repo.configure('# ours\n[project]\nname = "x"  # keep\n')
    for local in ("/opt/git-quaderno", "git+file:///opt/git-quaderno", "git-quaderno"):
        repo.quaderno("init", "--source", local, status=2)
    repo.quaderno("init", "--source", "git+https://me:token@example.com/q.git@v1")
    text = repo.read(".quaderno/config.toml")
    assert text.startswith('format = 1\n# ours\n[project]\nname = "x"  # keep\n')
    assert tomllib.loads(text)["project"]["install"] == "git+https://example.com/q.git@v1"
    assert "pipx install git+https://example.com/q.git@v1" in repo.read(".quaderno/README.md")


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ('{"url": "https://t@example.com/q", "vcs_info": {"vcs": "git"}}', "git+https://example.com/q"),
        ('{"url": "ssh://git@h/q", "vcs_info": {"vcs": "git", "requested_revision": "v1"}}', "git+ssh://git@h/q@v1"),
        ('{"url": "file:///opt/q", "vcs_info": {"vcs": "git"}}', ""),
    ],
)
def test_the_source_defaults_to_where_pip_got_us(tmp_path, monkeypatch, origin, expected):
    record = Repo(tmp_path / "site/git_quaderno-1.dist-info")
    record.write("METADATA", "Name: git-quaderno\nVersion: 1\n")
    record.write("direct_url.json", origin)
    monkeypatch.syspath_prepend(record.path.parent)
    assert source.installed_source() == expected


def test_hooks_that_were_there_first_keep_running_under_their_own_names(plain):
    plain.write(".git/hooks/helper.sh", "NAME=first\n")
    plain.write(".git/hooks/pre-commit", RECORDING_HOOK, executable=True)
    plain.write("scripts/message", RECORDING_HOOK + '! grep -q Forbidden "$1"\n', executable=True)
    os.symlink("../../scripts/message", plain.path / ".git/hooks/commit-msg")
    for _ in range(2):
        plain.quaderno("init")
    plain.git("commit", "-m", "Forbidden", status=1)
    assert plain.read(".git/ran") == "pre-commit first 0\ncommit-msg first 1\n"

    plain.write(".git/hooks/pre-commit", "#!/bin/sh\necho second >> .git/ran\n", executable=True)
    plain.quaderno("init")
    plain.write(".git/ran", "")
    plain.git("commit", "-m", "Start")
    assert plain.read(".git/ran") == "pre-commit first 0\nsecond\ncommit-msg first 1\n"
    assert plain.refuses_bare_commit()


def test_linked_worktrees(plain, tmp_path):
    plain.quaderno("init", "--no-hooks")
    plain.git("commit", "-m", "Start")
    assert not plain.refuses_bare_commit()
    plain.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.quaderno("init")
    assert plain.json("doctor")["ok"]
    assert linked.json("doctor")["ok"]
    assert plain.refuses_bare_commit()
    assert linked.refuses_bare_commit("-a")
    linked.quaderno("commit", "--retry", "--next", "n")
    assert (len(plain.handovers()), len(linked.handovers())) == (1, 2)
    assert linked.trailers()


def test_a_submodule_leaves_its_parent_untouched(repo, tmp_path):
    parent = new_repository(tmp_path / "parent")
    parent.git("submodule", "add", "-q", repo.path, "sub")
    parent.git("commit", "-qm", "Add")
    inner = Repo(parent.path / "sub")
    inner.quaderno("init")
    assert inner.refuses_bare_commit()
    assert inner.json("doctor")["ok"]
    inner.work()
    assert len(inner.handovers()) == 2
    assert not (parent.path / ".quaderno").exists()
    assert not parent.refuses_bare_commit()
    assert not (parent.path / ".git/quaderno").exists()


@pytest.mark.parametrize("hide", ["git sparse-checkout set src", "rm -r .quaderno", "git rm -rq .quaderno"])
def test_a_notebook_that_is_not_checked_out_comes_with_the_command_that_gets_it(repo, hide):
    repo.shell(f"git status && {hide}")
    errors = [repo.quaderno(*words.split(), status=2).stderr for words in ("boot", "init", "handover --summary s")]
    assert len(set(errors)) == 1
    assert ("git sparse-checkout add .quaderno" in errors[0]) == ("sparse" in hide)
    repo.shell(errors[0].rpartition(": ")[2])
    assert "Start the notebook" in repo.boot()
