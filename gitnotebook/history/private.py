"""Join a private notebook to history. No commit holds its handovers, so each names its own commits."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gitnotebook.git.objects import Change, Commit
from gitnotebook.history.position import WINDOW, Position
from gitnotebook.model.handover import Card, Handover
from gitnotebook.model.layout import is_part_of_note
from gitnotebook.model.note import as_strings
from gitnotebook.text import clip, utc

# These are keys of a private handover's front matter. See docs/format.md.
COMMITS, AFTER, UNCOMMITTED = "commits", "after", "uncommitted"
_NO_BLOBS = "000000 100644 0 0 A"


def commit_mark(commit: Commit) -> str:
    """Name a commit by what a rebase or a cherry-pick keeps of it."""
    return " ".join([utc(commit.authored), *clip(commit.subject, 100).split()])


class _Ties(NamedTuple):
    """This is all that the handovers say of commits, small enough for the index to keep."""

    # This has the paths of the handovers that name each commit, by its mark.
    naming: dict[str, list[str]]
    # This has for a commit's id the path, branch and author of each handover that tells of the commit after it.
    awaiting: dict[str, list[Sequence[str]]]
    # These commits were checked out when a handover was written.
    seen: list[str]
    incomplete: list[str]

    @classmethod
    def of(cls, handovers: Iterable[Handover]) -> "_Ties":
        ties = cls({}, {}, [], [])
        for file in handovers:
            for mark in as_strings(file.front.get(COMMITS)):
                ties.naming.setdefault(mark, []).append(file.path)
            if file.missing:
                ties.incomplete.append(file.path)
            elif file.flag(UNCOMMITTED):
                waiting = file.path, file.field("branch"), file.field("author")
                ties.awaiting.setdefault(file.field(AFTER), []).append(waiting)
            ties.seen.append(file.field(AFTER))
        return ties


class PrivatePosition(Position):
    """A complete handover counts as committed. All branches share the notebook, so each handover goes by its own."""

    @cached_property
    def _ties(self) -> _Ties:
        return _Ties(*self._store.ledger.remember("private ties", (), lambda: _Ties.of(self._store.handovers)))

    @cached_property
    def committed_files(self) -> set[str]:
        """Notes are left out, because no merge can meet one, so that it is simply changed in place."""
        paths = (path for path in self._store.source.paths if not is_part_of_note(path))
        return set(paths).difference(self._ties.incomplete)

    @cached_property
    def default_files(self) -> set[str]:
        others = {card.path for card in self._store.ledger.cards if self.on_default or card.branch != self.branch}
        # A branch that was renamed still has its commits.
        return others.difference(change.path for commit in self.recent[: self.ahead] for change in commit.changes)

    @cached_property
    def branches_elsewhere(self) -> set[str]:
        """Name the local branches whose work is not here, because they are unmerged or are being worked on."""
        listing = ("for-each-ref", "--format=%(refname:lstrip=2)", f"--no-merged={self.tip}", "refs/heads")
        unmerged = self.repository.git(*listing).split() if self.tip else []
        checked_out = (sibling.branch for sibling in self.siblings)
        return {*unmerged, *checked_out} - {"", self.branch, self.default}

    def of_this_notebooks_authors(self, commits: list[Commit]) -> list[Commit]:
        untold = {commit.id for commit in self.untold_commits(self.repository.author)}
        return [commit for commit in commits if commit.id in untold]

    def has_lost_commits_of(self, handover: Handover) -> bool:
        marks = as_strings(handover.front.get(COMMITS))
        is_within_reach = len(self.recent) < WINDOW or self.recent[-1].time < handover.written
        is_of_branch = handover.field("branch") == self.branch
        return bool(marks) and is_of_branch and is_within_reach and set(marks).isdisjoint(map(commit_mark, self.recent))

    def is_here(self, handover: Card) -> bool:
        return handover.branch not in self.branches_elsewhere

    def has_landed(self, handover: Handover) -> bool:
        return self.is_here(handover.card) and super().has_landed(handover)

    def linked(self, commits: Iterable[Commit]) -> list[Commit]:
        def with_handovers(commit: Commit) -> Commit:
            paths = self._ties.naming.get(commit_mark(commit)) or self._awaiting(commit)
            return commit._replace(changes=(*commit.changes, *(Change(path, "A", _NO_BLOBS) for path in paths)))

        return list(map(with_handovers, commits))

    def _awaiting(self, commit: Commit) -> list[str]:
        """List the handovers that were written just before a plain `git commit`, and would have gone with it."""
        waiting = self._ties.awaiting.get(commit.parents[0] if commit.parents else "", [])
        own = [(path, branch) for path, branch, author in waiting if author == commit.author]
        here = [path for path, branch in own if branch == self.branch]
        return here or [path for path, branch in own if branch not in (self.default, *self.branches_elsewhere)]

    def untold_commits(self, author: str) -> list[Commit]:
        """List an author's commits on this branch since a handover was last written on it, oldest first."""
        first = next(iter(self._store.ledger.cards), None)
        own = self.recent if self.on_default or not self.default_tips else self.recent[: self.ahead]
        untold = []
        for commit in own if first else ():
            is_told = commit.id in self._ties.seen or any(change.raw == _NO_BLOBS for change in commit.changes)
            if is_told or (first and commit.authored < first.written):
                break
            if commit.author == author and len(commit.parents) < 2:
                untold.append(commit)
        return untold[::-1]
