"""Tell which other worktrees have changed a file, and so may conflict with an edit of it here."""

import os
from collections.abc import Collection, Iterator

from gitnotebook.errors import GitError
from gitnotebook.git.content import DELETED, committed_blobs
from gitnotebook.git.objects import Reader
from gitnotebook.git.repository import Repository
from gitnotebook.git.siblings import Sibling, siblings_of
from gitnotebook.history.position import default_branch
from gitnotebook.store.store import work_tree_store

_MOST_COMMITS = 300


def _blob_there(repository: Repository, sibling: Sibling, path: str) -> str:
    location = os.path.join(sibling.root, path)
    if os.path.isfile(location):
        return repository.git("hash-object", f"--path={path}", "--", location).strip()
    # A sparse checkout lacks files that it has not deleted.
    there = f"--git-dir={sibling.worktree.git_dir}", f"--work-tree={sibling.root}"
    if repository.git("-C", sibling.root, *there, "ls-files", "-t", "--", path).startswith("S"):
        return committed_blobs(repository, sibling.tip, [path])[path]
    return DELETED


def _has_changed(repository: Repository, sibling: Sibling, path: str, default: str) -> bool:
    """What a branch has only taken from the default branch is no change of its own, nor is what we have already."""
    on_default = (branch.commit for branch in repository.branches if branch.local_name == default)
    others = [repository.head, *(() if sibling.branch == default else on_default)]
    fork = repository.git("merge-base", sibling.tip, *others, ok=(0, 1)).strip()
    if not fork:
        return False
    known = {committed_blobs(repository, commit, [path])[path] for commit in (fork, repository.head)}
    there = _blob_there(repository, sibling, path)
    if there in known:
        return False
    # A squash brings its version here with no commit of its own.
    since = Reader(repository).touching(path, _MOST_COMMITS, *others, "--not", fork)
    return all(change.new.id != there for commit in since for change in commit.changes)


def having_changed(root: str, path: str, among: Collection[str]) -> Iterator[Sibling]:
    """Yield those of the worktrees at some roots that have changed a file, whether or not they have committed that."""
    repository = Repository(root)
    default = default_branch(repository, work_tree_store(repository).config)
    for sibling in siblings_of(repository):
        try:
            if sibling.root in among and sibling.tip and _has_changed(repository, sibling, path, default):
                yield sibling
        except GitError:
            continue  # A damaged worktree costs only itself.
