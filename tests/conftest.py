import os
import shutil
import tempfile
from unittest import mock

import psutil
import pytest
from hypothesis import HealthCheck, settings
from sandbox import Repo, commit_some_code, new_repository, sealed_environment, start_notebook, wait_for_indexers

MEMORY = "/dev/shm"
# A container may see all of its host's processors, and have the memory for only a few.
MOST_PROCESSORS = 8

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")


def has_room_in_memory():
    if not os.path.isdir(MEMORY):
        return False
    memory = os.statvfs(MEMORY)
    return memory.f_bavail * memory.f_frsize > 2**31 and not memory.f_flag & (os.ST_NOEXEC | os.ST_RDONLY)


def pytest_configure():
    """Keep the temporary repositories in memory if possible, since the product waits for each write to reach the disk.

    The folder is settled now in any case, or Python would remember the short-lived TMPDIR of one test.
    """
    tempfile.tempdir = MEMORY if has_room_in_memory() else tempfile.gettempdir()


def pytest_xdist_auto_num_workers():
    """Use one worker more than there are processors, since some tests wait for a service or a browser."""
    return min(len(psutil.Process().cpu_affinity()) if psutil.LINUX else os.cpu_count(), MOST_PROCESSORS) + 1


@pytest.fixture(autouse=True)
def sealed(tmp_path):
    """No test sees the machine's home folder, git config or agent variables, or leaves an indexer running."""
    with mock.patch.dict(os.environ, sealed_environment(tmp_path / "home"), clear=True):
        yield
    if any(tmp_path.glob("*/.git/quaderno/transcripts")):
        wait_for_indexers(tmp_path)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    with mock.patch.dict(os.environ, sealed_environment(folder / "home"), clear=True):
        project = start_notebook(new_repository(folder / "project")).path
    # Nearly every test copies this folder.
    for sample in project.glob(".git/hooks/*.sample"):
        sample.unlink()
    return project


@pytest.fixture
def repo(template, tmp_path):
    """The repository is on main, with code.py, a committed notebook and the native hooks."""
    return Repo(shutil.copytree(template, tmp_path / "project", symlinks=True))


@pytest.fixture(scope="session")
def prepared_folders():
    return {}


@pytest.fixture
def prepared(template, prepared_folders, tmp_path_factory, tmp_path):
    """Give a function that returns the test's own copy of a repository on which `steps(repo, *arguments)` has run.

    The steps start from what `repo` gives, or `plain` if `has_notebook` is false. They run only once for all the
    tests that share them, so they must leave nothing outside the repository that a test needs.
    """

    def copy_after(steps, *arguments, has_notebook=True):
        key = (steps, arguments)
        if key not in prepared_folders:
            folder = tmp_path_factory.mktemp("prepared")
            with mock.patch.dict(os.environ, sealed_environment(folder / "home"), clear=True):
                if has_notebook:
                    original = Repo(shutil.copytree(template, folder / "project", symlinks=True))
                else:
                    original = commit_some_code(new_repository(folder / "project"))
                steps(original, *arguments)
            prepared_folders[key] = folder / "project"
        copy = Repo(shutil.copytree(prepared_folders[key], tmp_path / "project", symlinks=True))
        # A copy's files look changed until the index is refreshed.
        copy.git("update-index", "-q", "--refresh", status=None)
        return copy

    return copy_after


@pytest.fixture
def empty(tmp_path):
    """The repository has no commit and no notebook."""
    return new_repository(tmp_path / "empty")


@pytest.fixture
def plain(empty):
    """The repository has one commit and no notebook."""
    return commit_some_code(empty)


@pytest.fixture
def services(repo):
    """Yield the repository, and afterwards stop whatever services the test started in it."""
    yield repo
    repo.quaderno("service", "stop", status=None)
