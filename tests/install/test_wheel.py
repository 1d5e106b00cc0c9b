"""Installed from a wheel, outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest
from sandbox import PROJECT, SYSTEM_PATH, new_repository, start_notebook


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", folder, PROJECT], check=True)
    return next(folder.glob("*.whl"))


def install(wheel, folder):
    """Install the wheel. Its dependencies are borrowed from the test's environment, so nothing is downloaded."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "-q", "--no-deps", "--no-index", wheel], check=True)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return f"{folder / 'bin'}{os.pathsep}{SYSTEM_PATH}"


def test_the_main_job_under_an_awkward_folder_with_nothing_on_path(wheel, tmp_path):
    folder = tmp_path / "l'età nuova"
    os.environ["PATH"] = install(wheel, folder / "venv")
    repo = start_notebook(new_repository(folder / "project"))
    assert str(folder / "venv").replace("'", "'\"'\"'") in repo.read(".git/hooks/quaderno.sh").partition("package=")[2]
    bare_environment = {"HOME": os.environ["HOME"], "PATH": SYSTEM_PATH}
    assert repo.refuses_bare_commit(file="città 1.py", env=bare_environment)
    assert "città 1.py (new)" in repo.boot(LANG="C")
    repo.write_handover("2026-01-01-0900-x")
    repo.git("commit", "-m", "Covered", env=bare_environment)
    assert repo.trailers() == ["2026-01-01-0900-x"]
    repo.quaderno("init", "--ci", "github", "--source", "https://example.com/q.whl")
    repo.quaderno("panel", "--export", tmp_path / "site")
    assert (folder / "venv/share/man/man1/git-quaderno.1").exists()


def test_the_hooks_outlive_the_install_that_wired_them(wheel, tmp_path):
    second = os.environ["PATH"]
    os.environ["PATH"] = install(wheel, tmp_path / "first")
    repo = start_notebook(new_repository(tmp_path / "project"))
    (tmp_path / "first").rename(tmp_path / "renamed")
    assert repo.refuses_bare_commit(PATH=second)
    assert "is gone" in repo.quaderno("doctor", PATH=second).stdout
    result = repo.try_bare_commit()
    assert result.returncode == 0
    assert result.stderr.count("\n") == 1
    assert "git quaderno init" in result.stderr
    repo.quaderno("init", PATH=second)
    assert repo.refuses_bare_commit()
