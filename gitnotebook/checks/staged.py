"""The commit that git is about to make, as a hook or `check --staged` sees it."""

import os
import time
from functools import cached_property

from gitnotebook.checks.gate import gated_paths, gates_commits, is_exempt_author, updated_handovers
from gitnotebook.checks.validation import check_changes
from gitnotebook.errors import Finding
from gitnotebook.git.index import staged_changes
from gitnotebook.git.invocation import Invocation, current_invocation
from gitnotebook.git.objects import Change
from gitnotebook.git.repository import Repository
from gitnotebook.history.position import head_position
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.sessions import current_identity
from gitnotebook.notebook.sources import commit_source, index_source
from gitnotebook.notebook.store import Store


class StagedCommit:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        index = index_source(repository)
        self.reader = index.reader
        self.store = Store(repository, index)
        self.identity = current_identity(repository.author)
        self.now = time.time()

    @cached_property
    def invocation(self) -> Invocation:
        return current_invocation(self.repository)

    @cached_property
    def changes(self) -> list[Change]:
        """What the commit itself changes. For a merge, that is what differs from both parents."""
        changes = staged_changes(self.repository, self.invocation.base)
        if not self.invocation.merging:
            return changes
        also_from_theirs = {change.path for change in staged_changes(self.repository, self.invocation.merging)}
        return [change for change in changes if change.path in also_from_theirs]

    def findings(self) -> list[Finding]:
        return check_changes(self.store, self.changes, self.identity, self.now, bool(self.invocation.operation))

    @cached_property
    def updates(self) -> list[Handover]:
        return updated_handovers(self.store, self.reader, self.changes, self._may_be_reworded)

    def _may_be_reworded(self, handover: Handover) -> bool:
        if head_position(self.repository, self.store.config, self.reader).added_here(handover):
            return True
        before = self.store.of(commit_source(self.reader, self.invocation.base)).handovers
        return [file.path for file in before if not file.is_from_the_future(self.now)][-1:] == [handover.path]

    def needs_update(self) -> bool:
        """Whether the gate applies, leaving aside what only the message can tell."""
        config, invocation = self.store.config, self.invocation
        author = os.environ.get("GIT_AUTHOR_NAME", ""), os.environ.get("GIT_AUTHOR_EMAIL", "")
        if invocation.operation or not gates_commits(config, self.identity.agent) or is_exempt_author(config, *author):
            return False
        # An amend that changes only the message is an empty diff, whatever the commit that it replaces holds.
        if invocation.is_amend and not staged_changes(self.repository, invocation.head):
            return False
        return bool(gated_paths(config, (change.path for change in self.changes)))
