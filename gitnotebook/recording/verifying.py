"""`verify`: run a command, and record how it ended and exactly which content it ran on."""

import shlex
import time
from collections.abc import Sequence

from gitnotebook.checks.commands import run_command
from gitnotebook.checks.trust import HOW_TO_APPROVE, Trust
from gitnotebook.checks.validators import matching
from gitnotebook.credentials import masked
from gitnotebook.errors import RefusedError, UsageError
from gitnotebook.git.content import DELETED, work_tree_blobs
from gitnotebook.git.index import status
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import history_back_to, not_yet_covered, work_of
from gitnotebook.history.opening import open_at
from gitnotebook.notebook.config import Validator
from gitnotebook.notebook.handover import Run
from gitnotebook.notebook.layout import CONFIG, in_notebook
from gitnotebook.notebook.sessions import current_group, current_identity
from gitnotebook.recording.handovers import Recorded, own_draft, record
from gitnotebook.recording.transaction import Transaction, writing
from gitnotebook.recording.update import Update, storable
from gitnotebook.text import one_line

# With this many lines of paths and ids, a handover can hold several runs within its size limit.
MOST_FILES = 1000


def chosen_validators(repository: Repository, name: str) -> list[Validator]:
    """The one named, or with no name all of them."""
    store = open_at(repository)[0]
    validators = store.config.validators
    if CONFIG in store.unreadable:
        raise RefusedError(
            "no validator can run, because the config cannot be read", findings=[store.unreadable[CONFIG]]
        )
    chosen = [validator for validator in validators if name in ("", validator.name)]
    if chosen:
        return chosen
    known = f"The validators are: {', '.join(validator.name for validator in validators)}. " if validators else ""
    problem = f"no validator is named {name}" if name else f"{CONFIG} declares no validator"
    raise UsageError(problem, f"{known}To run any command: git quaderno verify -- CMD")


def _session_paths(repository: Repository) -> list[str]:
    """What this session has changed: in its commits, in commits that no handover covers yet, and uncommitted."""
    store, position = open_at(repository)
    group = current_group(store.ledger.groups, current_identity(repository.author), position.branch, time.time())
    session = next(iter(store.ledger.sessions([group])), None)
    own = work_of([session], history_back_to(position, session.files))[0].files if session else {}
    loose = not_yet_covered(position.recent) if CONFIG in position.committed_files else []
    committed = [*own, *(change.path for commit in loose for change in commit.changes)]
    paths = [*(entry.path for entry in status(repository, untracked="all")), *committed]
    return list(
        dict.fromkeys(path for path in paths if not in_notebook(path) and storable(path) == one_line(path) == path)
    )


def run_validator(repository: Repository, validator: Validator) -> Run:
    if not Trust(repository).covers(validator.run):
        problem = f"validator {validator.name} was skipped, because its command is not approved in this clone"
        raise RefusedError(problem, HOW_TO_APPROVE)
    blobs = work_tree_blobs(repository, _session_paths(repository)[:MOST_FILES])
    files = matching(validator, [path for path, blob in blobs.items() if blob != DELETED])
    exit_status = run_command(repository, ["sh", "-c", validator.run], files, validator.timeout or None)
    return Run(validator.name, validator.run, exit_status, int(time.time()), blobs)


def run_typed(repository: Repository, words: Sequence[str]) -> Run:
    """It runs where it was typed. One argument is a shell command, so that quoting a pipeline works."""
    blobs = work_tree_blobs(repository, _session_paths(repository)[:MOST_FILES])
    files = [path for path, blob in blobs.items() if blob != DELETED]
    text = words[0] if len(words) == 1 else shlex.join(words)
    exit_status = run_command(repository, ["sh", "-c", text], files, folder=repository.start_folder)
    folder = repository.relative(".")
    return Run(
        "", text if folder == "." else f"cd {shlex.quote(folder)} && {text}", exit_status, int(time.time()), blobs
    )


def record_run(repository: Repository, run: Run) -> tuple[Transaction, Recorded]:
    """The command's output is never recorded."""
    command = one_line(storable(run.command))
    with writing(repository) as transaction:
        if masked(command) != command:
            transaction.notices.append("The command holds a secret, which is masked in the record.")
        if len(run.files) >= MOST_FILES:
            transaction.notices.append(f"Only {MOST_FILES} of the changed files are recorded as tested.")
        stored = run._replace(name=one_line(storable(run.name)), command=masked(command))
        return transaction, record(transaction, Update(runs=[stored]), own_draft(transaction))
