"""Run one of git's hooks, which call `git quaderno hook NAME`."""

import os
import sys

from gitnotebook.cli.shared.output import complain, say_findings, warn
from gitnotebook.errors import Finding, QuadernoError, RefusedError
from gitnotebook.gate.commit_hooks import commit_msg, pre_commit
from gitnotebook.gate.wiring import is_left_to_ci
from gitnotebook.git.repository import Repository
from gitnotebook.text import one_line

# No crash of Python or of the shell ends with this status, so the hook scripts can let every other failure pass.
REFUSED = 10


def _run(repository: Repository, name: str, arguments: list[str]) -> list[Finding]:
    if name == "pre-commit":
        return pre_commit(repository)
    if name == "commit-msg":
        return commit_msg(repository, arguments[0] if arguments else "")
    from gitnotebook.gate.push_hook import pre_push

    return pre_push(repository, "" if sys.stdin.isatty() else os.fsdecode(sys.stdin.buffer.read()))


def run_hook(name: str, arguments: list[str]) -> int:
    try:
        warnings = _run(Repository(), name, arguments)
    except RefusedError as refusal:
        # A secret that is pushed cannot be called back, so that is still refused.
        if is_left_to_ci(Repository()) and all(finding.rule != "secret" for finding in refusal.findings):
            warn(f"quaderno: this passes here, and is left to CI: {refusal.problem.removeprefix('commit refused: ')}")
            return 0
        complain(refusal)
        return REFUSED
    except QuadernoError as error:
        warn(f"quaderno: the check did not run: {one_line(error.problem)}")
        return 0
    say_findings(warnings, to_stderr=True)
    return 0
