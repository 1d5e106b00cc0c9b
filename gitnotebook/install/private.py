"""Start a notebook that git does not carry, or move the private one into the work tree."""

import os
import shutil
from collections.abc import Sequence

from gitnotebook.errors import RefusedError, UsageError
from gitnotebook.git.repository import Repository
from gitnotebook.history.uncommitted import note_formerly_private
from gitnotebook.install.scaffold import create_notebook, create_shared_files
from gitnotebook.install.untracked_agents import add_untracked_agent
from gitnotebook.local.disk import write_atomically
from gitnotebook.local.lock import folder_lock, notebook_lock
from gitnotebook.local.notebooks import PERSONAL, PRIVATE, personal_folder, private_folder
from gitnotebook.model import layout
from gitnotebook.recording.transaction import Transaction, writing
from gitnotebook.store.projects import register
from gitnotebook.store.sources import WorkTreeSource
from gitnotebook.store.store import Store, store_apart

# Where the work tree has one of these already, the private one is put beside it, for its user to merge.
_BESIDE = {layout.MANUAL: f"{layout.FOLDER}/MANUAL.private.md", layout.CONFIG: f"{layout.FOLDER}/config.private.toml"}
_MANUALS = {
    PRIVATE: "What only you need to know in this clone",
    PERSONAL: "How you like to work, in any project",
}
_MANUAL = """\
# Manual

<!--
{}, in free Markdown.
Every briefing quotes a little of it from the top, so put what matters most first.
-->
"""


def has_shared_notebook(repository: Repository) -> bool:
    return os.path.lexists(repository.path(layout.CONFIG))


def _start_manual(transaction: Transaction) -> list[str]:
    if layout.MANUAL in transaction.store.source.paths:
        return []
    transaction.write(layout.MANUAL, _MANUAL.format(_MANUALS[transaction.store.apart]).encode())
    return [layout.MANUAL]


def set_up_private(repository: Repository, project: str, agents: Sequence[str]) -> tuple[Transaction, list[str]]:
    """Start the private notebook if there is none, and return the paths that were written."""
    with writing(repository, needs_notebook=False, apart=PRIVATE) as transaction:
        transaction.store.require_known_format()
        if has_shared_notebook(repository):
            written = _start_manual(transaction)
        else:
            written = create_notebook(transaction, project, "", "")
    register(repository)
    # The notebook stays if a host is refused, or the next plain `init` would start a shared one.
    written += [path for agent in agents for path in add_untracked_agent(transaction, agent)]
    return transaction, list(dict.fromkeys(written))


def set_up_personal() -> str:
    """Start the personal manual if there is none, and return its path. This needs no repository."""
    manual = os.path.join(personal_folder(), layout.name_of(layout.MANUAL))
    with folder_lock(os.path.dirname(manual)):
        if not os.path.lexists(manual):
            write_atomically(manual, _MANUAL.format(_MANUALS[PERSONAL]).encode())
    return manual


def _files_to_share(private: Store, shared: Store) -> dict[str, bytes]:
    """No file of the work tree's is changed, because `commit -a` would take that along unread."""
    files = {}
    # The config comes last, because it is what makes the work tree's notebook the one in use.
    for path in sorted(private.source.paths, key=lambda path: path == layout.CONFIG):
        ours, theirs = private.content(path), shared.content(path)
        if theirs and ours != theirs and path in _BESIDE:
            if not (private.manual if path == layout.MANUAL else private.config.validators or private.config.services):
                continue
            path, theirs = _BESIDE[path], shared.content(_BESIDE[path])
        if theirs and ours != theirs:
            raise RefusedError(f"nothing was shared, because {path} is here already", "Move it away, and try again.")
        files[path] = ours
    return files


def share(repository: Repository) -> list[str]:
    """Move the private notebook into the work tree, unstaged, and return the paths that were written.

    The private one goes only once all of it is there, so a run that was cut short can be repeated.
    """
    repository.require_work_tree()
    folder = private_folder(repository.common_dir)
    if not store_apart(repository, PRIVATE).source.paths:
        raise UsageError("this clone has no private notebook to share", "To start a shared one: git quaderno init")
    with notebook_lock(repository), folder_lock(folder):
        private = store_apart(repository, PRIVATE)
        transaction = Transaction(repository, "", PRIVATE)
        transaction.store = shared = Store(repository, WorkTreeSource(repository))
        files = _files_to_share(private, shared)
        note_formerly_private(shared, files)
        try:
            written = [] if shared.exists else create_shared_files(transaction, "")
            transaction.write_all(files)
        except BaseException:
            transaction.undo()
            raise
        shutil.rmtree(folder)
    return [*files, *written]
