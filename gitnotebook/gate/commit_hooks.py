"""What the `pre-commit` and `commit-msg` hooks do. They never prompt, stage or write to the work tree."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gitnotebook.credentials import masked
from gitnotebook.errors import Finding
from gitnotebook.gate import refusals, retry
from gitnotebook.gate.rule import Candidate, needs_handover
from gitnotebook.gate.staged import StagedCommit
from gitnotebook.gate.wiring import is_wired, pre_commit_defers
from gitnotebook.git import messages
from gitnotebook.git.invocation import commit_author, editor_opens, is_real_commit
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import HANDOVER_TRAILER, SKIP_TRAILER
from gitnotebook.model.vocabulary import is_placeholder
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


def _has_errors(findings: list[Finding]) -> bool:
    return any(finding.is_error for finding in findings)


def _refuse_errors(findings: list[Finding]) -> None:
    if _has_errors(findings):
        raise refusals.for_findings(findings, can_retry=False)


def _run_validators(commit: StagedCommit) -> list[Finding]:
    from gitnotebook.gate.validators import run_validators

    return list(run_validators(commit.repository, commit.store.config, commit.changes))


def pre_commit(repository: Repository) -> list[Finding]:
    """Returns the warnings, or raises RefusedError."""
    commit = _open(repository)
    if commit is None:
        return []
    findings = commit.findings()
    _refuse_errors(findings)
    if is_real_commit() and is_wired(repository, "commit-msg"):
        findings = []  # it gates, and prints the same warnings
    elif is_real_commit():
        findings += _gate_without_message(commit)
    findings += _run_validators(commit)
    _refuse_errors(findings)
    return findings


def _gate_without_message(commit: StagedCommit) -> list[Finding]:
    """This hook is given no message, but git's command line may show one."""
    arguments = commit.invocation.arguments
    message = "\n\n".join(arguments.values("message", "trailer")) if arguments else ""
    if commit.invocation.is_amend and not message:
        message = commit.reader.commits(commit.invocation.head, 1)[0].message
    if not commit.is_bare(message) or waiver_in_environment():
        return commit.removal_findings(message)
    refused = retry.refused_commit(commit.invocation, "", [change.path for change in commit.changes])
    flags = [f"--{name}" for name in ("amend", "all", "include") if refused.arguments.has(name)]
    paths = [path if path.startswith((":", "/")) else f":/{refused.folder}{path}" for path in refused.arguments.paths]
    replay = shlex.join([*flags, *paths, "-m", "<the message>"])
    raise refusals.no_update(commit.repository, commit.identity, sees_message=False, replay=replay)


class _Message(NamedTuple):
    """`raw` is the file as git gave it, `comment` what starts a line that git will drop, and `text` what is left."""

    path: str
    raw: str
    comment: str
    text: str

    def without_links(self, keep: list[str]) -> str:
        """Without the trailers that name other handovers, as one that came with an amended or reused message does."""

        def is_stale(line: str) -> bool:
            found = re.fullmatch(rf"(?i){HANDOVER_TRAILER}: *(\d{{4}}-\d\d-\d\d.*?)\s*", line)
            return found is not None and found[1] not in keep

        return messages.without_last_lines(self.raw, self.comment, is_stale)


def _read_message(commit: StagedCommit, path: str) -> _Message:
    repository, arguments = commit.repository, commit.invocation.arguments
    # The pre-commit framework passes no file when the user's config has a top-level `files` or `exclude`.
    if not path:
        is_merge_command = commit.invocation.operation == "merge" and arguments is None
        path = os.path.join(repository.git_dir, "MERGE_MSG" if is_merge_command else "COMMIT_EDITMSG")
    raw = messages.read_message(path)
    cleanup = "".join(arguments.values("cleanup")[-1:]) if arguments else ""
    has_comments = messages.strips_comments(repository, cleanup, editor_opens())
    comment = messages.comment_mark(repository, raw) if has_comments else ""
    message = _Message(path, raw, comment, "")
    return message._replace(text=messages.clean_message(message.without_links([]), comment))


def commit_msg(repository: Repository, message_path: str) -> list[Finding]:
    """Returns the warnings, or raises RefusedError."""
    commit = _open(repository)
    if commit is None:
        return []
    findings = commit.findings()
    if not is_real_commit():
        _refuse_errors(findings)
        return findings
    message = _read_message(commit, message_path)
    if _is_cancelled(commit, message):
        # A trailer left from the amended commit would keep git from seeing that.
        messages.write_message(message.path, message.without_links([]))
        return []

    findings += commit.removal_findings(message.text)
    if _has_errors(findings):
        raise refusals.for_findings(findings, _keep_for_retry(commit, message))
    is_bare = commit.is_bare(message.text)
    waiver = waiver_in_environment() if is_bare else ""
    if is_bare and not waiver:
        replay = "--retry" if _keep_for_retry(commit, message) else "-m '<the message>'"
        raise refusals.no_update(repository, commit.identity, sees_message=True, replay=replay)
    if _validators_are_still_to_run(commit):
        findings += _run_validators(commit)
    if _has_errors(findings):
        raise refusals.for_findings(findings, _keep_for_retry(commit, message))
    _add_trailers(commit, message, waiver)
    return [*findings, *_of_other_sessions(commit)]


def _validators_are_still_to_run(commit: StagedCommit) -> bool:
    """They run once for each commit: in `pre-commit`, unless that is missing or left its job to `commit-msg`."""
    if not commit.store.config.validators or (commit.invocation.merging and commit.invocation.arguments is None):
        return False  # a clean merge has no `pre-commit`, and is not held up here either
    return not is_wired(commit.repository, "pre-commit") or (
        not editor_opens() and pre_commit_defers(commit.repository)
    )


def _keep_for_retry(commit: StagedCommit, message: _Message) -> bool:
    # With no editor, all of the file is the author's, and git will clean it up in the same way again.
    text = message.text if editor_opens() or message.comment else message.raw
    refused = retry.refused_commit(commit.invocation, text, [change.path for change in commit.changes])
    return retry.remember(commit.store, commit.invocation.head, refused)


def _add_trailers(commit: StagedCommit, message: _Message, waiver: str) -> None:
    ids = [printable(one_line(file.id)) for file in commit.updates]
    trailers = [f"{HANDOVER_TRAILER}: {name}" for name in ids]
    if waiver := waiver or _unmarked_revert(commit, message):
        trailers.append(f"{SKIP_TRAILER}: {waiver}")
    linked = message.raw if commit.invocation.operation else message.without_links(keep=ids)
    if trailers:
        linked = messages.with_trailers(commit.repository, linked, trailers, message.comment)
    if linked != message.raw:
        messages.write_message(message.path, linked)


def _unmarked_revert(commit: StagedCommit, message: _Message) -> str:
    """A waiver for a revert whose message does not show it to be one, so that the range check passes it too."""
    if commit.invocation.operation != "revert" or commit.updates:
        return ""
    paths = [change.path for change in commit.changes]
    as_made = Candidate(paths, message.text, *commit_author(commit.repository))
    return "a revert" if needs_handover(commit.store.config, as_made) else ""


def _of_other_sessions(commit: StagedCommit) -> Iterator[Finding]:
    """Two sessions that share a checkout share its index."""
    if commit.brings_others_work or commit.invocation.is_amend:
        return
    for file in commit.updates:
        if commit.identity.session and file.field("session") not in ("", commit.identity.session):
            problem = "another session staged this handover, and it goes into your commit"
            fix = "To keep two sessions' work apart, give each a checkout of its own: git worktree add"
            yield Finding(file.path, 1, "other-session", problem, fix, "warning")


def _is_cancelled(commit: StagedCommit, message: _Message) -> bool:
    """Git abandons a commit whose message is empty, or is the template untouched."""
    arguments = commit.invocation.arguments
    if arguments and arguments.has("allow-empty-message"):
        return False
    words = messages.without_trailers(message.text, "Signed-off-by").strip(" \t\r\n")
    if not words or not editor_opens() or (arguments and arguments.has(*retry.MESSAGE_OPTIONS)):
        return not words
    typed = arguments.values("template") if arguments else []
    template = os.path.join(os.environ.get("GIT_PREFIX", ""), typed[-1]) if typed else ""
    template = os.path.expanduser(template or commit.repository.setting("commit.template"))
    if not os.path.isfile(template):
        return False
    return words == messages.clean_message(messages.read_message(template), message.comment).strip()
