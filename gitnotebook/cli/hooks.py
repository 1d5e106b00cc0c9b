"""What git calls: `git quaderno hook NAME`."""

import os
import sys

from gitnotebook.cli.output import complain, say_findings, warn
from gitnotebook.errors import Finding, QuadernoError, RefusedError
from gitnotebook.gate.commit_hooks import commit_msg, pre_commit
from gitnotebook.git.repository import Repository
from gitnotebook.text import one_line

# No crash of Python or of the shell ends with this, so the hook scripts can let every other failure pass.
REFUSED = 10


def _run(repository: Repository, name: str, arguments: list[str]) -> list[Finding]:
    if name != "pre-push":
        return pre_commit(repository) if name == "pre-commit" else commit_msg(repository, "".join(arguments[:1]))
    from gitnotebook.gate.push_hook import pre_push

    return pre_push(repository, "" if sys.stdin.isatty() else os.fsdecode(sys.stdin.buffer.read()))


def run_hook(name: str, arguments: list[str]) -> int:
    try:
        warnings = _run(Repository(), name, arguments)
    except RefusedError as refusal:
        complain(refusal)
        return REFUSED
    except QuadernoError as error:
        warn(f"quaderno: the check did not run: {one_line(error.problem)}")
        return 0
    say_findings(warnings, to_stderr=True)
    return 0
