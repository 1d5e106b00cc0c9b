"""Find the records that other branches have committed and this one has never held."""

from collections.abc import Sequence

from gitnotebook.git.objects import Reader
from gitnotebook.git.repository import Branch, Repository
from gitnotebook.model.layout import FOLDER, RECORD_FOLDERS, is_record
from gitnotebook.store.store import Store

ORIGIN = "refs/remotes/origin/"
RECENT = 7 * 86400
_MOST_BRANCHES = 300
_MOST_COMMITS = 3000
_OUR_COMMITS = 300


def recent_on_origin(repository: Repository, now: float) -> list[Branch]:
    """List origin's branches of the last week. Any other remote may be a stranger's fork."""
    branches = (branch for branch in repository.branches if branch.ref.startswith(ORIGIN) and not branch.points_to)
    return [branch for branch in branches if branch.time > now - RECENT][:_MOST_BRANCHES]


def records_added(store: Store, tips: Sequence[str]) -> dict[str, dict[str, str]]:
    """Map each tip to the records that it has added since it parted from HEAD, each with its blob's id."""
    repository = store.repository
    tips = sorted(set(tips) - {"", repository.head})
    if not tips:
        return {}
    if not repository.is_history_fixed:
        return _added(store, tips)
    return dict(store.index.remember("records on branches", (repository.head, tips), lambda: _added(store, tips)))


def _added(store: Store, tips: Sequence[str]) -> dict[str, dict[str, str]]:
    repository, reader = store.repository, Reader(store.repository)
    parents = reader.parents_beyond(repository.head, tips, _MOST_COMMITS)
    oldest_first = reader.named(list(parents), FOLDER)[::-1]
    added: dict[str, dict[str, str]] = {}
    for tip in filter(parents.__contains__, tips):
        own, files = _with_ancestors(tip, parents), added.setdefault(tip, {})
        for change in (change for commit in oldest_first if commit.id in own for change in commit.changes):
            if change.status == "D" or not change.new.is_file:
                files.pop(change.path, None)
            elif change.status == "A" or change.path in files:
                files[change.path] = change.new.id
        # The oldest commit of a shallow clone does not show what it added, and may be all there is of a branch.
        if repository.is_shallow and repository.head and not all(map(parents.get, own)):
            lacking = reader.additions(repository.head, [tip], RECORD_FOLDERS).get(tip, {})
            files |= {path: blob.id for path, blob in lacking.items() if blob.is_file}
    # A record that came here by a squash, and was then reverted, must not return from the branch that is left over.
    deleted = set(_deleted_here(store)) if any(added.values()) else set()
    return {
        tip: {path: blob for path, blob in files.items() if is_record(path) and path not in deleted}
        for tip, files in added.items()
    }


def _with_ancestors(tip: str, parents: dict[str, list[str]]) -> set[str]:
    found, waiting = set(), [tip]
    while waiting:
        commit = waiting.pop()
        if commit in parents and commit not in found:
            found.add(commit)
            waiting += parents[commit]
    return found


def _deleted_here(store: Store) -> list[str]:
    head = store.repository.head

    def find() -> list[str]:
        commits = Reader(store.repository).touching(FOLDER, _OUR_COMMITS, head)
        return [change.path for commit in commits for change in commit.changes if change.status == "D"]

    return list(store.index.remember("deleted records", head, find)) if head else []
