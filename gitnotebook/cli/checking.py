"""`check`, `review` and `hook`."""

import time

import click

from gitnotebook.cli.base import Command, examples, json_option
from gitnotebook.cli.output import say, say_findings, say_json, warn
from gitnotebook.errors import Finding, QuadernoError, RefusedError
from gitnotebook.gate.ranges import gate_findings, open_range
from gitnotebook.gate.staged import StagedCommit
from gitnotebook.gate.validation import check_work_tree
from gitnotebook.gate.wiring import HOOKS
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import commit_as_json
from gitnotebook.history.opening import open_at
from gitnotebook.text import count


def _annotate(level: str, message: str, **properties: object) -> None:
    """A GitHub workflow command. Its escapes keep users' text from starting another."""

    def escaped(text: object, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in str(text))

    listed = ",".join(f"{key}={escaped(value, '%:,' + chr(10) + chr(13))}" for key, value in properties.items())
    say(f"::{level}{' ' * bool(listed)}{listed}::" + escaped(message, "%\r\n"))


def _check_range(repository: Repository, typed: str, each_commit: bool) -> tuple[list[Finding], str, dict[str, object]]:
    checked = open_range(repository, typed)
    config = checked.before.config
    is_gated = checked.before.exists and config.policy != "off"
    uncovered = checked.uncovered(config, each_commit) if is_gated else []
    findings = [*gate_findings(uncovered, config, each_commit), *checked.file_findings(time.time())]
    passed = f"The range passes: {count(len(checked.commits), 'commit')}"
    passed += f", {len(checked.waived)} waived" if checked.waived else ""
    passed += "" if is_gated else " (only validated, as the base has no notebook or its gate is off)"
    commits = {"commits": checked.commits, "uncovered": uncovered, "waived": checked.waived}
    return findings, passed, {key: list(map(commit_as_json, listed)) for key, listed in commits.items()}


def _check_files(repository: Repository, staged: bool) -> tuple[list[Finding], str, dict[str, object]]:
    if staged:
        repository.require_work_tree()
        commit = StagedCommit(repository)
        commit.store.require("the index")
        return [*commit.findings(), *commit.removal_findings("")], "The staged changes are valid", {}
    store, position = open_at(repository)
    sizes = f"{count(store.ledger.total, 'handover')}, {count(len(list(store.notes)), 'note')}"
    return check_work_tree(store, position, time.time()), f"The notebook is valid: {sizes}", {}


@click.command(
    cls=Command, epilog=examples("check", "check --staged", "check --range origin/main..HEAD --format github")
)
@click.option("--staged", is_flag=True, help="Check only the staged changes.")
@click.option("--range", "revisions", metavar="A..B", help="Check a branch, by the config and notes of its base, A.")
@click.option("--each-commit", is_flag=True, help="With --range: every code commit needs an update of its own.")
@click.option("--format", "style", type=click.Choice(["text", "github"]), help="`github` prints workflow annotations.")
@json_option
def check(staged: bool, revisions: str | None, each_commit: bool, style: str | None, as_json: bool) -> int:
    """Validate the notebook, or a range of commits, and give a fix for each problem.

    In a range, each code commit needs a handover update at or after it. Exits 1 if there is an error; warnings alone
    do not fail it.
    """
    if (staged and revisions is not None) or (each_commit and revisions is None):
        raise click.UsageError("--each-commit needs --range, and --staged cannot go with it.")
    repository = Repository()
    try:
        result = (
            _check_files(repository, staged) if revisions is None else _check_range(repository, revisions, each_commit)
        )
    except QuadernoError as error:
        if style == "github":
            _annotate("error", f"{error.problem}\n{error.fix}", title="quaderno")
        raise
    findings, passed, more = result
    errors = sum(finding.is_error for finding in findings)
    if as_json:
        say_json({"ok": not errors, "findings": [finding._asdict() for finding in findings], **more})
        return int(bool(errors))
    if style != "github":
        say_findings(findings)
    for path, line, rule, problem, fix, severity in findings if style == "github" else ():
        _annotate(severity, f"{problem}\n{fix}", file=path, line=line, title=f"quaderno {rule}")
    warnings = f", with {count(len(findings) - errors, 'warning')}" if len(findings) > errors else ""
    say((f"{count(errors, 'error')}{warnings}.", "red") if errors else (f"{passed}{warnings}.", "green"))
    return int(bool(errors))


@click.command(cls=Command, epilog=examples("review origin/main..HEAD", "review main"))
@click.argument("revisions", metavar="A..B")
@click.option(
    "--post", type=click.Choice(["github", "gitlab"]), help="In CI: also keep it as one comment on the request."
)
@json_option
def review(revisions: str, post: str | None, as_json: bool) -> None:
    """Print Markdown for a pull request: what the branch does to the state, and what needs a second look.

    A comment that cannot be posted, as from a fork, is only a warning.
    """
    from gitnotebook.review.facts import Review
    from gitnotebook.review.posting import post_review
    from gitnotebook.review.rendering import render_review, review_as_json

    facts = Review(open_range(Repository(), revisions))
    text = render_review(facts)
    say_json(review_as_json(facts)) if as_json else say(text)
    try:
        if post:
            say(post_review(post, text), to_stderr=True)
    except RefusedError as error:
        warn(f"The review is not posted as a comment: {error.problem}.")


@click.command(cls=Command, epilog=examples('hook commit-msg "$1"', "hook", "hook --host copilot --event preToolUse"))
@click.argument("name", type=click.Choice(HOOKS), required=False)
@click.argument("arguments", nargs=-1)
@click.option("--host", help="For an agent host whose payload names no event: the host.")
@click.option("--event", help="And the event.")
def hook(**_: object) -> None:
    """What git's hooks and agent hosts call; `init` wires it.

    For git it exits 10 to refuse; any other failure is ours, and should not stop git. An agent host gives no name,
    and sends its event as JSON on standard input; for it the exit status is always 0.
    """
    # Only the help and a wrong name get here: `entry` runs the hooks without loading click.
