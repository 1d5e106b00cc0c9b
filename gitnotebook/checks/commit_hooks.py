"""What the `pre-commit` and `commit-msg` hooks do. They never prompt, stage or write to the work tree."""

import os
import shlex
from collections.abc import Iterator

from gitnotebook.checks import refusals, retry
from gitnotebook.checks.gate import is_revert_or_fixup
from gitnotebook.checks.staged import StagedCommit
from gitnotebook.checks.wiring import is_wired, pre_commit_defers
from gitnotebook.credentials import masked
from gitnotebook.errors import Finding
from gitnotebook.git import messages
from gitnotebook.git.invocation import editor_opens, is_real_commit
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import HANDOVER_TRAILER, SKIP_TRAILER, waiver_in
from gitnotebook.notebook.vocabulary import is_placeholder
from gitnotebook.text import one_line, printable


def waiver_in_environment() -> str:
    reason = masked(printable(one_line(os.environ.get("QUADERNO_SKIP", ""))))
    return "" if is_placeholder(reason) else reason


def _open(repository: Repository) -> StagedCommit | None:
    commit = StagedCommit(repository)
    if not commit.store.exists:
        return None
    commit.store.require_known_format()
    return commit


def pre_commit(repository: Repository) -> list[Finding]:
    """Returns the warnings, or raises RefusedError."""
    commit = _open(repository)
    if commit is None:
        return []
    findings = commit.findings()
    _refuse_errors(findings)
    if is_real_commit() and is_wired(repository, "commit-msg"):
        findings = []  # it gates, and prints the same warnings
    elif is_real_commit() and not commit.updates and commit.needs_update() and not _is_excused_without_message(commit):
        refused = retry.refused_commit(commit.invocation, "", [change.path for change in commit.changes])
        flags = [f"--{name}" for name in ("amend", "all", "include") if refused.arguments.has(name)]
        paths = [
            path if path.startswith((":", "/")) else f":/{refused.folder}{path}" for path in refused.arguments.paths
        ]
        replay = shlex.join([*flags, *paths, "-m", "<the message>"])
        raise refusals.no_update(repository, commit.identity, sees_message=False, replay=replay)
    findings += _run_validators(commit)
    _refuse_errors(findings)
    return findings


def _run_validators(commit: StagedCommit) -> list[Finding]:
    from gitnotebook.checks.validators import run_validators

    return list(run_validators(commit.repository, commit.store.config, commit.changes))


def _refuse_errors(findings: list[Finding]) -> None:
    if any(finding.is_error for finding in findings):
        raise refusals.for_findings(findings, can_retry=False)


def _validators_are_still_to_run(commit: StagedCommit) -> bool:
    """They run once for each commit: in `pre-commit`, unless that is missing or left its job to `commit-msg`."""
    if not commit.store.config.validators or (commit.invocation.merging and commit.invocation.arguments is None):
        return False  # a clean merge has no `pre-commit`, and is not held up here either
    return not is_wired(commit.repository, "pre-commit") or (
        not editor_opens() and pre_commit_defers(commit.repository)
    )


def _is_excused_without_message(commit: StagedCommit) -> bool:
    """This hook is given no message, but git's command line may show one."""
    arguments = commit.invocation.arguments
    message = "\n\n".join(arguments.values("message", "trailer")) if arguments else ""
    if commit.invocation.is_amend and not message:
        message = commit.reader.commits(commit.invocation.head, 1)[0].message
    is_fixup = bool(arguments and arguments.has("fixup", "squash")) or is_revert_or_fixup(message)
    return is_fixup or bool(waiver_in_environment() or waiver_in(message))


def commit_msg(repository: Repository, message_path: str) -> list[Finding]:
    """Returns the warnings, or raises RefusedError."""
    commit = _open(repository)
    if commit is None:
        return []
    findings = commit.findings()
    is_invalid = any(finding.is_error for finding in findings)
    if not is_real_commit():
        _refuse_errors(findings)
        return findings

    # The pre-commit framework passes no file when the user's config has a top-level `files` or `exclude`.
    if not message_path:
        is_merge_command = commit.invocation.operation == "merge" and commit.invocation.arguments is None
        message_path = os.path.join(repository.git_dir, "MERGE_MSG" if is_merge_command else "COMMIT_EDITMSG")
    raw = messages.read_message(message_path)
    cleanup = "".join(commit.invocation.arguments.values("cleanup")[-1:]) if commit.invocation.arguments else ""
    has_comments = messages.strips_comments(repository, cleanup, editor_opens())
    comment = messages.comment_mark(repository, raw) if has_comments else ""
    message = messages.clean_message(messages.without_trailers(raw, HANDOVER_TRAILER), comment)
    if _is_cancelled(commit, message, comment):
        # A trailer, ours or one left from the amended commit, would keep git from seeing that.
        messages.write_message(message_path, messages.without_trailers(raw, HANDOVER_TRAILER))
        return []

    is_bare = not is_invalid and not commit.updates and commit.needs_update()
    is_bare = is_bare and not waiver_in(message) and not is_revert_or_fixup(message)
    waiver = waiver_in_environment() if is_bare else ""
    if not is_invalid and (waiver or not is_bare) and _validators_are_still_to_run(commit):
        findings += _run_validators(commit)
        is_invalid = any(finding.is_error for finding in findings)
    if is_invalid or (is_bare and not waiver):
        refused = retry.refused_commit(commit.invocation, message, [change.path for change in commit.changes])
        can_retry = retry.remember(commit.store, commit.invocation.head, refused)
        if is_invalid:
            raise refusals.for_findings(findings, can_retry)
        replay = "--retry" if can_retry else "-m '<the message>'"
        raise refusals.no_update(repository, commit.identity, sees_message=True, replay=replay)

    ids = [file.id for file in commit.updates]
    trailers = [f"{HANDOVER_TRAILER}: {printable(one_line(name))}" for name in ids]
    trailers += [f"{SKIP_TRAILER}: {waiver}"] if waiver else []
    linked = raw if commit.invocation.operation else messages.without_trailers(raw, HANDOVER_TRAILER, keep=ids)
    if trailers and message:
        linked = messages.with_trailers(repository, linked, trailers, comment)
    if linked != raw:
        messages.write_message(message_path, linked)
    return [*findings, *_of_other_sessions(commit)]


def _of_other_sessions(commit: StagedCommit) -> Iterator[Finding]:
    """Two sessions that share a checkout share its index."""
    if commit.invocation.operation or commit.invocation.is_amend or commit.repository.has_marker("SQUASH_MSG"):
        return
    for file in commit.updates:
        if commit.identity.session and file.field("session") not in ("", commit.identity.session):
            problem = "another session staged this handover, and it goes into your commit"
            fix = "To keep two sessions' work apart, give each a checkout of its own: git worktree add"
            yield Finding(file.path, 1, "other-session", problem, fix, "warning")


def _is_cancelled(commit: StagedCommit, message: str, comment: str) -> bool:
    """Git abandons a commit whose message is empty, or is the template untouched."""
    arguments = commit.invocation.arguments
    if arguments and arguments.has("allow-empty-message"):
        return False
    words = messages.without_trailers(message, "Signed-off-by").strip()
    if not words or not editor_opens() or (arguments and arguments.has(*retry.MESSAGE_OPTIONS)):
        return not words
    typed = arguments.values("template") if arguments else []
    template = os.path.join(os.environ.get("GIT_PREFIX", ""), typed[-1]) if typed else ""
    template = os.path.expanduser(template or commit.repository.setting("commit.template"))
    return (
        os.path.isfile(template) and words == messages.clean_message(messages.read_message(template), comment).strip()
    )
