"""Opening a notebook together with its place in history."""

from gitnotebook.errors import UsageError
from gitnotebook.git.bulk import bulk_reader
from gitnotebook.git.objects import ProgramReader
from gitnotebook.git.repository import Repository
from gitnotebook.history.left_behind import left_behind
from gitnotebook.history.position import Position, head_position
from gitnotebook.store.sources import commit_source
from gitnotebook.store.store import Store, work_tree_store


def open_at(repository: Repository, revision: str | None = None, in_bulk: bool = False) -> tuple[Store, Position]:
    """The work tree's notebook, or a revision's from git objects alone. A bare repository stands at HEAD."""
    repository.may_fetch |= in_bulk
    if revision is None and repository.has_work_tree:
        store = work_tree_store(repository, left_behind(repository)).require()
        reader = bulk_reader(repository) if in_bulk else ProgramReader(repository)
        return store, head_position(store, reader)
    revision = revision or "HEAD"
    tip = repository.resolve(revision)[0]
    if not tip:
        raise UsageError(f"{revision} does not name a commit", "Give a branch, a tag or a commit id.")
    reader = bulk_reader(repository)
    store = Store(repository, commit_source(reader, tip)).require(revision)
    named = (branch.local_name for branch in repository.branches if revision in (branch.name, branch.ref))
    branch = repository.branch if revision == "HEAD" else next(named, "")
    return store, Position(store, reader, tip, branch, is_live=False)
