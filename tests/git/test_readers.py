"""pygit2 and the git program must tell the same story."""

import os
import shlex
import sys

import pytest

from gitnotebook.git.bulk import LibraryReader, bulk_reader
from gitnotebook.git.invocation import _commit_arguments
from gitnotebook.git.objects import ProgramReader
from gitnotebook.git.repository import Repository


@pytest.mark.parametrize("clone_options", [(), ("--depth=2", "--no-single-branch")])
def test_both_readers_agree(repo, clone_options):
    repo.git("switch", "-qc", "side")
    repo.work("Città", file="città 1.py")
    repo.git("mv", "code.py", "moved.py")
    repo.write(os.fsdecode(b"latin\xe9"), "x")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Move\n\n:colon line", "--no-verify", GIT_COMMITTER_DATE="2090-01-01T00:00:00Z")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side", GIT_COMMITTER_DATE="2090-01-02T00:00:00Z")
    repository = Repository(str(repo.clone("clone", *clone_options).path))
    tip, parent, side = repository.resolve("HEAD", "HEAD^", "HEAD^2")

    def story(reader):
        tree = reader.tree(tip, ".quaderno")
        commits = {commit.id: commit for commit in reader.commits(tip, 10)}
        blobs = reader.blobs([*(blob.id for blob in tree.values()), "1" * 40], 50)
        return (
            tree,
            commits,
            blobs,
            reader.count(tip, [parent]),
            set(reader.between(tip, [parent])),
            reader.changes_since_fork(side, tip),
        )

    assert isinstance(bulk_reader(repository), LibraryReader)
    assert story(LibraryReader(repository)) == story(ProgramReader(repository))
    assert len(story(ProgramReader(repository))[1]) >= 3


def test_replace_refs_go_to_the_git_program(repo):
    repo.git("replace", "--graft", "HEAD")
    repository = Repository(str(repo.path))
    assert len(bulk_reader(repository).commits(repository.head, 10)) == 1


@pytest.mark.parametrize(
    ("command", "is_amend"),
    [
        ("git -c a=commit -C x commit --amen", True),
        ("/usr/bin/git commit -am --amend", False),
        ("git commit -- --amend", False),
    ],
)
def test_amend_is_read_from_gits_command_line(command, is_amend):
    ancestors = [["sh", "hook"], ["git", "quaderno", "hook"], command.split()]
    assert _commit_arguments(iter(ancestors)).has("amend") == is_amend


@pytest.mark.parametrize(
    ("flags", "expected"), [(("--amend", "--reset-author"), "True"), (("-m", "Not --amend"), "False")]
)
def test_without_proc_an_amend_is_still_known(plain, flags, expected):
    probe = (
        "from gitnotebook.git import invocation, repository; invocation._OWN_COMMAND_LINE = '/no/proc';"
        "print(invocation.current_invocation(repository.Repository()).is_amend)"
    )
    plain.write(".git/hooks/commit-msg", f"#!/bin/sh\n{shlex.join([sys.executable, '-c', probe])}\n", executable=True)
    same_date = plain.git("log", "-1", "--format=%aI")
    assert plain.try_bare_commit(*flags, GIT_AUTHOR_DATE=same_date).stderr.strip() == expected
