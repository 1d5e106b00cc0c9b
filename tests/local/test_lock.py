import subprocess

import pytest

from gitnotebook.errors import RefusedError
from gitnotebook.git.repository import Repository
from gitnotebook.local import lock


def test_a_writer_that_cannot_write_in_the_git_directory_waits_for_one_that_can(repo):
    with lock.notebook_lock(Repository(str(repo.path))):
        repo.make_read_only(".git", "../home")
        writer = subprocess.Popen([*repo.prefix, "git", "quaderno", "note", "add", "A rule"], cwd=repo.path)
        with pytest.raises(subprocess.TimeoutExpired):
            writer.wait(3)
        assert not list(repo.path.glob(".quaderno/notes/*.md"))
    assert writer.wait(30) == 0
    assert len(list(repo.path.glob(".quaderno/notes/*.md"))) == 1


def test_a_writer_gives_up_on_a_lock_that_is_never_let_go(plain, monkeypatch):
    monkeypatch.setattr(lock, "_PATIENCE", 0)
    repository = Repository(str(plain.path))
    with (
        lock.notebook_lock(repository),
        pytest.raises(RefusedError, match="has held the notebook"),
        lock.notebook_lock(repository),
    ):
        pass
