"""Find the commits that changed a rule's files after the rule was recorded, and that have no handover.

A rule is a decision or a constraint that names paths. Such a commit may have overturned it without saying so, and
`staleness.py` therefore shows it beside the rule.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gitnotebook.git.messages import trailer_values
from gitnotebook.git.objects import Commit, Reader
from gitnotebook.model.layout import HANDOVER_TRAILER, in_notebook, is_handover, stem
from gitnotebook.store.index import KEEP_MANY
from gitnotebook.store.store import Store
from gitnotebook.text import clip, utc

# Only this many of the newest commits are searched.
_MOST_COMMITS = 1000
_MOST_NAMED = 3


class PastCommit(NamedTuple):
    """What is cached about one commit.

    `handovers` has the ids of the handovers that it adds or edits. `files` and the later fields are filled in only for
    a commit that has no handover, neither as a file nor in a trailer.
    """

    id: str
    parents: Sequence[str]
    handovers: Sequence[str]
    files: Sequence[str] = ()
    time: int = 0  # When it was authored, in seconds since 1970.
    author: str = ""
    subject: str = ""

    @classmethod
    def of(cls, commit: Commit) -> "PastCommit":
        written = [change.path for change in commit.changes if change.status != "D"]
        handovers = [stem(path) for path in written if is_handover(path)]
        if handovers or trailer_values(commit.message, HANDOVER_TRAILER):
            return cls(commit.id, commit.parents, handovers)
        files = [change.path for change in commit.changes if not in_notebook(change.path)]
        return cls(
            id=commit.id,
            parents=commit.parents,
            handovers=(),
            files=files,
            time=commit.authored,
            author=commit.author,
            subject=clip(commit.subject, 100),
        )

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "date": utc(self.time), "author": self.author, "subject": self.subject}


def changes_in_words(commits: Sequence[PastCommit]) -> str:
    """Name the newest few of some later changes, or return an empty string if there are none."""
    named = [f'{commit.id[:7]} "{commit.subject}" ({clip(commit.author, 40)})' for commit in commits[:_MOST_NAMED]]
    if len(commits) > _MOST_NAMED:
        named.append(f"{len(commits) - _MOST_NAMED} more")
    return f"Its files changed since, with no handover: {', '.join(named)}" if named else ""


class LaterChanges:
    """The newest commits up to `tip`, searchable for those that changed a file and have no handover."""

    def __init__(self, store: Store, tip: str) -> None:
        self._store = store
        self._tip = tip

    @cached_property
    def _history(self) -> dict[str, PastCommit]:
        """Return the commits by id, newest first."""
        if not self._tip:
            return {}
        # The history of a shallow, grafted or partial clone can change while its tip stays, so it is not cached.
        if self._store.repository.is_history_fixed:
            rows = self._store.index.remember("past commits", self._tip, self._read)
        else:
            rows = self._read()
        return {commit.id: commit for commit in map(PastCommit._make, rows)}

    def _read(self) -> list[Sequence[Any]]:
        """Read the newest commits. Each is also cached by itself, so that only a new one is read from git."""
        repository, index = self._store.repository, self._store.index
        ids = repository.git("rev-list", f"--max-count={_MOST_COMMITS}", self._tip, "--").split()
        known = dict(zip(ids, index.get_each("a past commit", ids), strict=True))
        unread = [commit_id for commit_id in ids if not known[commit_id]]
        new = {commit.id: PastCommit.of(commit) for commit in Reader(repository).named(unread)}
        if repository.is_history_fixed:
            index.put_each("a past commit", list(new.items()), keep=5 * _MOST_COMMITS)
        return [row for row in (known | new).values() if row]

    @property
    def _exempt_author(self) -> str | None:
        """Return the user's name if the notebook is private. Its handovers are in no commit, so theirs do not count."""
        return None if self._store.kind.is_in_git else self._store.repository.author

    def remember(self, rule: object, find: Callable[[], list[PastCommit]]) -> list[PastCommit]:
        """Return the commits that `find` gives for a rule. They are cached, so that history need not be loaded."""
        if not self._store.repository.is_history_fixed:
            return find()
        inputs = self._tip, self._exempt_author, rule
        return list(map(PastCommit._make, self._store.index.remember("later changes", inputs, find, KEEP_MANY)))

    @cached_property
    def _commits_by_file(self) -> dict[str, list[str]]:
        """Map each file to the ids of the commits that changed it with no handover."""
        exempt_author = self._exempt_author
        commits: dict[str, list[str]] = {}
        for commit in self._history.values():
            if commit.author != exempt_author:
                for path in commit.files:
                    commits.setdefault(path, []).append(commit.id)
        return commits

    @cached_property
    def names(self) -> str:
        """Return the files that were changed with no handover as one string, each followed by a NUL."""
        return "".join(f"{path}\0" for path in self._commits_by_file)

    @cached_property
    def _commit_by_handover(self) -> dict[str, str]:
        """Map each handover's id to the oldest of the commits that add or edit it."""
        commits = {}
        for commit in self._history.values():
            for handover_id in commit.handovers:
                commits[handover_id] = commit.id
        return commits

    def _with_ancestors(self, commit_id: str) -> set[str]:
        reached, waiting = set(), [commit_id]
        while waiting:
            commit = self._history.get(waiting.pop())
            if commit and commit.id not in reached:
                reached.add(commit.id)
                waiting += commit.parents
        return reached

    def since(self, files: Iterable[str], handover: str, time: int) -> list[PastCommit]:
        """List, newest first, the commits with no handover that change some files after a given handover.

        `files` must be among `names`, and `handover` is an id.
        A commit is later if it was authored after `time`, or is not an ancestor of the handover's own commit.
        """
        ids: set[str] = set()
        for path in files:
            ids.update(self._commits_by_file[path])
        if not ids:
            return []
        handover_commit = self._commit_by_handover.get(handover)
        merged_later = ids - self._with_ancestors(handover_commit) if handover_commit else set()
        touching = [commit for commit in self._history.values() if commit.id in ids]
        return [commit for commit in touching if commit.time > time or commit.id in merged_later]
