"""`git quaderno commit`: record the handover and commit it with the work, or leave everything as it was."""

import os
from typing import NamedTuple

from gitnotebook.checks import retry
from gitnotebook.checks.commit_hooks import waiver_in_environment
from gitnotebook.checks.gate import gated_paths, gates_commits, is_exempt_author, is_revert_or_fixup
from gitnotebook.checks.refusals import NEXT_FLAG, open_items_hint
from gitnotebook.checks.validation import flags_to_finish
from gitnotebook.checks.wiring import is_wired
from gitnotebook.errors import GitError, RefusedError, UsageError
from gitnotebook.git.commit_args import CommitArguments, Option
from gitnotebook.git.index import Status, status
from gitnotebook.git.messages import write_message
from gitnotebook.git.program import run_for_user
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import HANDOVER_TRAILER, SKIP_TRAILER, handovers_of, waiver_in
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.layout import STATE_FILE, in_notebook, is_handover, is_note, stem
from gitnotebook.notebook.vocabulary import is_placeholder
from gitnotebook.recording.commit_plan import (
    Plan,
    plan_commit,
    planned_message,
    with_files_read,
    without_trailer_block,
)
from gitnotebook.recording.editing import ask_for_message
from gitnotebook.recording.handovers import Recorded, chosen_draft, record
from gitnotebook.recording.state_file import pending_state_edits
from gitnotebook.recording.transaction import Transaction
from gitnotebook.recording.update import Update
from gitnotebook.text import clip

_LONGEST_ARGUMENT = 20_000


class _Request(NamedTuple):
    arguments: CommitArguments
    folder: str
    message: str
    plan: Plan


def commit(
    transaction: Transaction,
    update: Update,
    arguments: CommitArguments,
    is_retry: bool,
    adopt: str | None,
    has_terminal: bool,
) -> Recorded | None:
    repository = transaction.repository
    if not repository.is_writable:
        fix = "Record the work with `git quaderno handover`, and commit from where .git can be written."
        raise RefusedError("cannot commit: the git directory is read-only", fix)
    folder = repository.start_folder
    arguments = with_files_read(arguments, folder)
    if arguments.values("message") in (["MSG"], ["<the message>"]):
        raise UsageError("the commit message is a placeholder", "Put your own words in its place.")
    if is_retry:
        refused = retry.recall(transaction.store)
        arguments, folder = _replayed(transaction, refused, arguments)
        update = Update.revive(refused.update).followed_by(update)
    request = _Request(arguments, folder, planned_message(repository, arguments), plan_commit(arguments, folder))

    if arguments.has("dry-run", "short", "porcelain", "long"):
        run_for_user(folder, "commit", *arguments.words())
        return None

    recorded = None
    draft = chosen_draft(transaction, adopt)
    target = draft or (_amended_handover(transaction) if arguments.has("amend") else None)
    is_reworded = bool(target and not draft and target.flag("auto_summary") and arguments.has("message"))
    edits = (
        pending_state_edits(transaction) if any(entry.path == STATE_FILE for entry in request.plan.committed) else None
    )
    if update.says_anything or is_reworded or adopt or (draft and draft.next_steps) or (edits and edits.entries):
        _refuse_handover_alone(transaction, request, update)
        is_only_wrap_up = update.close and all(in_notebook(entry.path) for entry in request.plan.committed)
        if not update.next_steps and not (target and target.next_steps) and not is_only_wrap_up:
            raise _needs_next(transaction, "the handover does not say what comes next")
        request = _with_message(repository, request, update.summary or (target.summary if target else ""), has_terminal)
        summary = without_trailer_block(request.message)
        committing = [(entry.path, "A" if entry.staged in "RC" else entry.staged) for entry in request.plan.committed]
        fallback = "" if is_placeholder(summary) else summary
        recorded = record(
            transaction, update, target, fallback_summary=fallback, claim=bool(adopt), committing=committing
        )
        if recorded.handover.missing:
            raise RefusedError("the handover has no summary", f"Add {flags_to_finish(recorded.handover)}")
        if recorded.handover.path not in transaction.staged:
            raise GitError(f"cannot stage the handover: {transaction.staging_failure}")
    elif _is_bare(transaction, request) and not waiver_in_environment() and not arguments.has("no-verify"):
        raise _needs_next(transaction, "no handover update")
    _run_git(transaction, request, update)
    return recorded


def _replayed(
    transaction: Transaction, refused: retry.RefusedCommit, given: CommitArguments
) -> tuple[CommitArguments, str]:
    """What is typed now wins over what was typed then."""
    earlier, folder = refused.arguments, transaction.repository.path(refused.folder)
    if given.paths or given.has("all"):
        earlier, folder = (
            CommitArguments(earlier.without("all", "include", "only").options),
            transaction.repository.start_folder,
        )
    message = () if given.has(*retry.MESSAGE_OPTIONS) else (Option("message", refused.message),)
    return CommitArguments((*earlier.options, *message, *given.options), given.paths or earlier.paths), folder


def _amended_handover(transaction: Transaction) -> Handover | None:
    own = handovers_of(transaction.position.reader.commits(tip, 1)[0]) if (tip := transaction.position.tip) else []
    return next((file for file in reversed(transaction.store.ledger.with_ids(own)) if not file.pack), None)


def _is_record(path: str) -> bool:
    return is_handover(path) or is_note(path) or path == STATE_FILE


def _refuse_handover_alone(transaction: Transaction, request: _Request, update: Update) -> None:
    def others(entries: list[Status]) -> str:
        paths = (entry.path for entry in entries if not _is_record(entry.path))
        return clip(", ".join(paths), 200)

    if update.close or request.arguments.has("allow-empty", "amend", "patch", "interactive"):
        return
    if others(request.plan.committed):
        return
    if modified := others(request.plan.left_behind):
        fix = "Stage them, or add -a. To commit only the handover, add --allow-empty."
        raise RefusedError(f"this would commit the handover alone, and leave out: {modified}", fix)
    if untracked := others([entry for entry in status(transaction.repository) if not in_notebook(entry.path)]):
        amend = "To add them: git add PATH && git commit --amend --no-edit"
        transaction.notices.append(f"Only the notebook was committed. Untracked, and left out: {untracked}\n{amend}")


def _needs_next(transaction: Transaction, cause: str) -> RefusedError:
    lines = [f"Run it again with {NEXT_FLAG}, or with --next same to keep the present steps."]
    return RefusedError(f"commit refused: {cause}", "\n".join([*lines, *open_items_hint(transaction.store)]))


def _with_message(repository: Repository, request: _Request, summary: str, has_terminal: bool) -> _Request:
    if request.message or request.arguments.has("allow-empty-message"):
        return request
    if summary:
        options = [
            Option("message", summary),
            *[Option("edit")] * (has_terminal and not request.arguments.has("no-edit")),
        ]
        return request._replace(arguments=request.arguments.plus(*options))
    if not has_terminal:
        raise UsageError("there is no commit message, and no terminal for an editor", "Give one with -m 'MSG'.")
    message = ask_for_message(repository)
    return request._replace(
        arguments=request.arguments.without("edit").plus(Option("message", message)), message=message
    )


def _new_handovers(request: _Request) -> list[str]:
    return [entry.path for entry in request.plan.committed if is_handover(entry.path) and entry.staged == "A"]


def _is_bare(transaction: Transaction, request: _Request) -> bool:
    """The plain case of the gate, which holds here even where the hooks are not wired. The rest is for the hook."""
    config, repository = transaction.store.config, transaction.repository
    paths = [entry.path for entry in request.plan.committed]
    if any(map(is_handover, paths)) or request.arguments.has("amend", "fixup", "squash", "author"):
        return False
    if waiver_in("\n".join([request.message, *request.arguments.values("trailer")])) or is_revert_or_fixup(
        request.message
    ):
        return False
    if repository.operation:
        return False
    is_exempt = is_exempt_author(config, repository.author, repository.setting("user.email"))
    return gates_commits(config, transaction.identity.agent) and not is_exempt and bool(gated_paths(config, paths))


def _is_committed(transaction: Transaction, folder: str, arguments: CommitArguments) -> bool:
    """Git may fail, or be interrupted, after it has made the commit. To undo the handover then would delete it."""
    repository, is_made = transaction.repository, False
    before = repository.head
    try:
        is_made = not run_for_user(folder, "commit", *arguments.words()).returncode
    finally:
        is_made = is_made or repository.resolve("HEAD")[0] != before
        if is_made:
            transaction.settle()
    return is_made


def _run_git(transaction: Transaction, request: _Request, update: Update) -> None:
    repository, arguments = transaction.repository, request.arguments
    if arguments.paths or arguments.has("only"):
        arguments = arguments._replace(
            paths=(*arguments.paths, *(retry.FROM_TOP + path for path in transaction.staged))
        )
    if arguments.has("no-verify") or not is_wired(repository, "commit-msg"):
        own = [] if repository.has_marker("MERGE_HEAD") else _new_handovers(request)
        handovers = dict.fromkeys(filter(is_handover, [*own, *transaction.staged]))
        trailers = [f"{HANDOVER_TRAILER}: {stem(path)}" for path in handovers]
        if not trailers and waiver_in_environment() and _is_bare(transaction, request):
            trailers = [f"{SKIP_TRAILER}: {waiver_in_environment()}"]
        is_kept = arguments.has("amend") and not arguments.has("message")
        arguments = arguments.plus(
            *(Option("trailer", line) for line in trailers if not (is_kept and line in request.message))
        )
    typed = arguments.values("message")
    if sum(map(len, typed)) > _LONGEST_ARGUMENT:
        long_message = os.path.join(repository.git_dir, "QUADERNO_MSG")
        write_message(long_message, "\n\n".join(typed))
        arguments = arguments.without("message").plus(Option("file", long_message))
    if not _is_committed(transaction, request.folder, arguments):
        refused = retry.RefusedCommit(
            request.message, request.arguments, os.path.relpath(request.folder, repository.root), update
        )
        is_kept = bool(request.message) and retry.remember(transaction.store, repository.head, refused)
        again = "To try again, with the same message and handover: git quaderno commit --retry" if is_kept else ""
        raise GitError("git made no commit, so the notebook is as it was", again)
    retry.forget(transaction.store)
    for path in [*transaction.staged, *(entry.path for entry in request.plan.committed)]:
        if is_handover(path) or is_note(path):
            transaction.copies.forget(path)
