import os
import shutil
from unittest import mock

import pytest
from sandbox import Repo, sealed_environment


@pytest.fixture(scope="session")
def used_template(template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("used")
    with mock.patch.dict(os.environ, sealed_environment(folder / "home"), clear=True):
        repo = Repo(shutil.copytree(template, folder / "project", symlinks=True))
        for sample in (repo.path / ".git/hooks").glob("*.sample"):
            sample.unlink()
        repo.quaderno("note", "add", "A first rule", "--command", "sed -i", "--path", "*.py", "--forbid", "NEVER")
        repo.quaderno("service", "add", "first", "--", "exec sleep 600")
        repo.work("Work", "--pending", "Committed item", "--decide", "Keep it", "--why", "w", "--path", "code.py")
        repo.git("gc", "-q")
        repo.quaderno("handover", "--summary", "A story", "--next", "Carry on", "--pending", "Drafted item")
    return repo.path


@pytest.fixture
def used(used_template, tmp_path):
    """With committed work, a note, a declared service and a staged draft."""
    repo = Repo(shutil.copytree(used_template, tmp_path / "project", symlinks=True))
    repo.git("status")  # the copy's files look changed until the index is refreshed
    return repo
