"""What the `pre-push` hook does: the range check on each branch being pushed, under the `branch` policy."""

import os
import time
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from gitnotebook.errors import Finding, RefusedError
from gitnotebook.gate.ranges import Range, gate_findings
from gitnotebook.git.objects import ProgramReader
from gitnotebook.git.repository import Repository
from gitnotebook.history.position import default_branch
from gitnotebook.hosts.identity import current_agent
from gitnotebook.model.config import Config
from gitnotebook.store.sources import commit_source
from gitnotebook.store.store import Store, work_tree_store


class _Push(NamedTuple):
    branch: str
    tip: str
    remote_tip: str


def _pushes(repository: Repository, listing: str) -> Iterator[_Push]:
    """Deletions and tags bring no new work."""
    rows = [line.rsplit(" ", 3)[1:] for line in listing.splitlines() if line.count(" ") >= 3]
    if not rows and "PRE_COMMIT_REMOTE_BRANCH" in os.environ:
        # The pre-commit framework keeps git's list to itself, and tells only of the first ref.
        local = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "")
        rows = [[local, os.environ["PRE_COMMIT_REMOTE_BRANCH"], os.environ.get("PRE_COMMIT_FROM_REF", "")]]
    for local, ref, remote in rows:
        tip, remote_tip = repository.resolve(local or "0" * 40, remote or "0" * 40)
        if tip and ref.startswith("refs/heads/"):
            yield _Push(ref.removeprefix("refs/heads/"), tip, remote_tip)


def _range_of(repository: Repository, config: Config, push: _Push) -> Range:
    """Measured from the default branch, as CI will, and leaving out whatever a remote already has."""
    default = default_branch(repository, config)
    copies = sorted(
        (branch for branch in repository.branches if branch.local_name == default), key=lambda b: not b.is_remote
    )
    bases = [push.remote_tip] if push.branch == default else [*(branch.commit for branch in copies), push.remote_tip]
    base = next((base for base in bases if base and repository.git("merge-base", base, push.tip, ok=(0, 1))), "")
    # Nothing checks a push to the default branch later, so there it is no excuse that another branch has a commit.
    is_direct = push.branch == default and bool(push.remote_tip)
    known = [] if is_direct else [branch.commit for branch in repository.branches if branch.is_remote][:200]
    return Range(repository, base, push.tip, [*filter(None, [push.remote_tip]), *known])


def pre_push(repository: Repository, listing: str) -> list[Finding]:
    """Returns the warnings, or raises RefusedError."""
    findings: list[Finding] = []
    refused = []
    here = work_tree_store(repository).config if repository.has_work_tree else Config()
    for push in _pushes(repository, listing):
        default = default_branch(repository, here)
        # The default branch's word counts first, so that a branch cannot switch its own gate off.
        copies = (branch.commit for branch in repository.branches if branch.local_name == default != push.branch)
        tips = [*copies, push.tip]
        committed = (Store(repository, commit_source(ProgramReader(repository), tip)).config for tip in tips)
        config = next((config for config in chain(committed, [here]) if config.policy == "branch"), None)
        if config is None or (config.applies_to == "agents" and not current_agent()):
            continue
        checked = _range_of(repository, config, push)
        found = [*gate_findings(checked.uncovered(config), config._replace(applies_to="all"), each_commit=False)]
        found += checked.file_findings(time.time())
        findings += found
        refused += [push.branch] if any(finding.is_error for finding in found) else []
    if refused:
        first = next(finding for finding in findings if finding.is_error)
        raise RefusedError(f"push refused: on {', '.join(refused)}, {first.problem}", findings=findings)
    return findings
