"""`git quaderno commit`: record the handover and commit it with the work, or leave everything as it was."""

from gitnotebook.errors import GitError, RefusedError, UsageError
from gitnotebook.format.state_seal import is_fused
from gitnotebook.gate import retry
from gitnotebook.gate.commit_hooks import waiver_in_environment
from gitnotebook.gate.refusals import NEXT_FLAG, open_items_hint
from gitnotebook.gate.rule import Candidate, needs_handover
from gitnotebook.gate.validation import flags_to_finish
from gitnotebook.git.commit_args import CommitArguments, Option
from gitnotebook.git.index import Status, status
from gitnotebook.git.invocation import commit_author
from gitnotebook.git.program import run_for_user
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import HANDOVER_TRAILER, SKIP_TRAILER, handovers_of
from gitnotebook.history.uncommitted import once_committed, untracked_records
from gitnotebook.model.handover import Handover, short_id
from gitnotebook.model.layout import CONFIG, STATE_FILE, in_notebook, is_handover, is_record, stem
from gitnotebook.model.vocabulary import is_placeholder
from gitnotebook.recording.commit_plan import (
    Request,
    plan_commit,
    planned_message,
    with_files_read,
    without_trailer_block,
)
from gitnotebook.recording.editing import ask_for_message
from gitnotebook.recording.finishing import finish_handovers
from gitnotebook.recording.git_commit import HANDOVER_ALONE_FIX, run_git_commit
from gitnotebook.recording.handovers import Recorded, chosen_draft, record
from gitnotebook.recording.state_file import pending_state_edits, refresh_state_file
from gitnotebook.recording.transaction import Transaction
from gitnotebook.recording.update import Update
from gitnotebook.store.ignoring import IGNORED_FIX
from gitnotebook.text import clip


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
    if arguments.has("dry-run", "short", "porcelain", "long"):
        run_for_user(folder, "commit", *arguments.words())
        return None

    draft = chosen_draft(transaction, adopt)
    _leave_out_other_branches_drafts(transaction)
    request = Request(arguments, folder, planned_message(repository, arguments), plan_commit(arguments, folder))
    target = draft or (_amended_handover(transaction) if arguments.has("amend") else None)
    recorded = None
    if update.says_anything or adopt or _has_more_to_record(transaction, request, draft, target):
        _refuse_incomplete(transaction, request, update, target)
        request = _with_message(repository, request, update.summary or (target.summary if target else ""), has_terminal)
        recorded = _record(transaction, request, update, target, claim=bool(adopt))
    elif _is_bare(transaction, request) and not waiver_in_environment() and not arguments.has("no-verify"):
        raise _needs_next(transaction, "no handover update")
    _take_records_along(transaction, request, is_retry)
    finish_handovers(transaction, request)
    _mend_fused_state_file(transaction, request, recorded)
    run_git_commit(transaction, request, update, _trailers(transaction, request) if arguments.has("no-verify") else [])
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


def _leave_out_other_branches_drafts(transaction: Transaction) -> None:
    """A staged file comes along with `git switch`."""
    for draft in transaction.store.set_aside:
        transaction.unstage(draft.path)
        name = short_id(draft.id)
        transaction.notices.append(
            f"Draft {name} belongs to {draft.field('branch')}, so it is left out. "
            f"If its work is here: git quaderno handover --adopt {name}"
        )


def _amended_handover(transaction: Transaction) -> Handover | None:
    own = handovers_of(transaction.position.reader.commits(tip, 1)[0]) if (tip := transaction.position.tip) else []
    return next((file for file in reversed(transaction.store.ledger.with_ids(own)) if not file.pack), None)


def _has_more_to_record(
    transaction: Transaction, request: Request, draft: Handover | None, target: Handover | None
) -> bool:
    """With no flag of ours: a draft that is ready, a new message for an amended handover, or edits to the state."""
    if draft and draft.next_steps:
        return True
    if target and not draft and target.flag("auto_summary") and request.arguments.has("message"):
        return True
    has_state_file = any(entry.path == STATE_FILE for entry in request.plan.committed)
    edits = pending_state_edits(transaction) if has_state_file else None
    return bool(edits and edits.entries)


def _refuse_incomplete(transaction: Transaction, request: Request, update: Update, target: Handover | None) -> None:
    _refuse_handover_alone(transaction, request, update)
    is_only_wrap_up = update.close and all(in_notebook(entry.path) for entry in request.plan.committed)
    if not update.next_steps and not (target and target.next_steps) and not is_only_wrap_up:
        raise _needs_next(transaction, "the handover does not say what comes next")


def _record(
    transaction: Transaction, request: Request, update: Update, target: Handover | None, claim: bool
) -> Recorded:
    summary = without_trailer_block(request.message)
    committing = [(entry.path, "A" if entry.staged in "RC" else entry.staged) for entry in request.plan.committed]
    fallback = "" if is_placeholder(summary) else summary
    recorded = record(transaction, update, target, fallback_summary=fallback, claim=claim, committing=committing)
    if recorded.handover.missing:
        raise RefusedError("the handover has no summary", f"Add {flags_to_finish(recorded.handover)}")
    # A notebook that git ignores and has never held is the user's own, and the work is committed without it.
    is_private = transaction.is_ignored and CONFIG not in transaction.position.committed_files
    if recorded.handover.path not in transaction.staged and not is_private:
        fix = IGNORED_FIX if transaction.is_ignored else ""
        raise GitError(f"cannot stage the handover: {transaction.staging_failure}", fix)
    return recorded


def _take_records_along(transaction: Transaction, request: Request, is_retry: bool) -> None:
    """What a reset left untracked goes in again, and a retry takes what a formatter did to the staged records."""
    store, plan = transaction.store, request.plan
    known = {*transaction.staged, *(entry.path for entry in plan.committed)}
    loose = untracked_records(store, transaction.position, known)
    own = (file.path for file in store.read_handovers(filter(is_handover, loose)) if transaction.owns(file))
    paths = {*own, *once_committed(store, loose)}
    if is_retry:
        edited = (entry.path for entry in plan.committed if entry.unstaged == "M")
        paths.update(path for path in edited if is_record(path) or path == STATE_FILE)
    if paths:
        transaction.stage(sorted(paths))
    if left := [path for path in loose if path not in paths and not is_handover(path)]:
        transaction.notices.append(f"Untracked, and left out: {clip(', '.join(left), 300)}")


def _mend_fused_state_file(transaction: Transaction, request: Request, recorded: Recorded | None) -> None:
    """A union merge, made where our merge driver is not set up, leaves lines that contradict each other."""
    is_committed = any(entry.path == STATE_FILE for entry in request.plan.committed)
    if (is_committed or transaction.position.on_default) and is_fused(transaction.store.text(STATE_FILE)):
        refresh_state_file(transaction, True, recorded.handover if recorded else None)


def _refuse_handover_alone(transaction: Transaction, request: Request, update: Update) -> None:
    def others(entries: list[Status]) -> str:
        paths = (entry.path for entry in entries if not is_record(entry.path) and entry.path != STATE_FILE)
        return clip(", ".join(paths), 200)

    if update.close or request.arguments.has("allow-empty", "amend", "patch", "interactive"):
        return
    if others(request.plan.committed):
        return
    if modified := others(request.plan.left_behind):
        problem = f"this would commit the handover alone, and leave out: {modified}"
        raise RefusedError(problem, f"Stage them, or add -a. {HANDOVER_ALONE_FIX}")
    if untracked := others([entry for entry in status(transaction.repository) if not in_notebook(entry.path)]):
        amend = "To add them: git add PATH && git commit --amend --no-edit"
        transaction.notices.append(f"Only the notebook was committed. Untracked, and left out: {untracked}\n{amend}")


def _needs_next(transaction: Transaction, cause: str) -> RefusedError:
    lines = [f"Run it again with {NEXT_FLAG}, or with --next same to keep the present steps."]
    return RefusedError(f"commit refused: {cause}", "\n".join([*lines, *open_items_hint(transaction.store)]))


def _with_message(repository: Repository, request: Request, summary: str, has_terminal: bool) -> Request:
    if request.message or request.arguments.has("allow-empty-message"):
        return request
    if summary:
        editing = [Option("edit")] if has_terminal and not request.arguments.has("no-edit") else []
        return request._replace(arguments=request.arguments.plus(Option("message", summary), *editing))
    if not has_terminal:
        raise UsageError("there is no commit message, and no terminal for an editor", "Give one with -m 'MSG'.")
    message = ask_for_message(repository)
    return request._replace(
        arguments=request.arguments.without("edit").plus(Option("message", message)), message=message
    )


def _is_bare(transaction: Transaction, request: Request) -> bool:
    """Whether the hook will refuse it, known before the user's own hooks run. In doubt, it is left to the hook."""
    config, repository, arguments = transaction.store.config, transaction.repository, request.arguments
    paths = [entry.path for entry in request.plan.committed]
    may_take_another_author = arguments.has("amend", "author", "reuse-message", "reedit-message")
    if config.policy != "commit" or any(map(is_handover, paths)) or may_take_another_author:
        return False
    message = "\n".join([request.message, *arguments.values("trailer")])
    is_replay = bool(repository.operation) or arguments.has("fixup", "squash")
    candidate = Candidate(paths, message, *commit_author(repository), is_replay, bool(transaction.identity.agent))
    return needs_handover(config, candidate)


def _trailers(transaction: Transaction, request: Request) -> list[str]:
    added = [entry.path for entry in request.plan.committed if entry.staged == "A"]
    paths = [*([] if transaction.repository.has_marker("MERGE_HEAD") else added), *transaction.staged]
    if handovers := dict.fromkeys(filter(is_handover, paths)):
        return [f"{HANDOVER_TRAILER}: {stem(path)}" for path in handovers]
    waiver = waiver_in_environment()
    return [f"{SKIP_TRAILER}: {waiver}"] if waiver and _is_bare(transaction, request) else []
