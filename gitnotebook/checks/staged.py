"""The commit that git is about to make, as a hook or `check --staged` sees it."""

import os
import time
from functools import cached_property

from gitnotebook.checks.forbidden import forbidden_lines
from gitnotebook.checks.gate import gated_paths, gates_commits, is_exempt_author
from gitnotebook.checks.updates import updated_handovers
from gitnotebook.checks.validation import check_changes
from gitnotebook.errors import Finding, UnreadableError
from gitnotebook.git.content import AddedLine, added_lines
from gitnotebook.git.index import empty_tree, staged_changes
from gitnotebook.git.invocation import Invocation, current_invocation
from gitnotebook.git.objects import Change
from gitnotebook.git.repository import Repository
from gitnotebook.history.position import head_position
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.layout import STATE_FILE
from gitnotebook.notebook.sessions import current_identity
from gitnotebook.notebook.sources import commit_source, index_source
from gitnotebook.notebook.store import Store
from gitnotebook.text import clip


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
        findings = check_changes(self.store, self.changes, self.identity, self.now, bool(self.invocation.operation))
        changed = [change.path for change in self.changes if change.status != "D"]
        findings += forbidden_lines(self.store, changed, self._added_lines)
        # A merge or a replay brings a file that others rendered, perhaps fused by `merge=union`.
        if STATE_FILE in changed and not self.invocation.operation and not self.repository.has_marker("SQUASH_MSG"):
            findings += self._unrecorded_state_edits()
        return findings

    def _added_lines(self) -> list[AddedLine]:
        added = list(added_lines(self.repository, self.invocation.base or empty_tree(self.repository)))
        if not self.invocation.merging:
            return added
        new_to_them_too = set(added_lines(self.repository, self.invocation.merging))
        return [line for line in added if line in new_to_them_too]

    def _unrecorded_state_edits(self) -> list[Finding]:
        from gitnotebook.history.state_edits import edits_in_place

        try:
            edits = edits_in_place(self.store)
        except UnreadableError as error:
            return [error.finding]
        if edits is None or not edits.entries:
            return edits.notices if edits else []
        problem = f"it was edited by hand, and no staged handover records that: {clip(edits.entries[0].text, 60)}"
        fix = "Any writer records the edits: git quaderno commit -m MSG --next '<the next step>'"
        return [Finding(STATE_FILE, edits.entries[0].line + 1, "unrecorded-edit", problem, fix), *edits.notices]

    @cached_property
    def updates(self) -> list[Handover]:
        return updated_handovers(self.store, self.reader, self.changes, self._may_be_reworded)

    def _may_be_reworded(self, handover: Handover) -> bool:
        if head_position(self.repository, self.store.config, self.reader).added_here(handover.outline):
            return True
        newest = self.store.of(commit_source(self.reader, self.invocation.base)).ledger.newest_before(self.now)
        return newest is not None and newest.path == handover.path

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
