"""The `state` command, which shows the open items that all the handovers add up to, and records edits to them."""

import time
from collections.abc import Callable
from textwrap import indent

import click

from gitnotebook.cli.shared.command_classes import Command
from gitnotebook.cli.shared.input import read_input, require_editor
from gitnotebook.cli.shared.options import examples, json_option
from gitnotebook.cli.shared.output import say, say_json
from gitnotebook.cli.shared.views import say_bullet, say_heading, say_steps, warn_of_unreadable
from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.model.handover import Entry
from gitnotebook.model.item import StateItem
from gitnotebook.model.layout import STATE_FILE
from gitnotebook.model.state import COMPLETED_SHOWN, ProjectState
from gitnotebook.model.vocabulary import STATE_SECTIONS, heading_of
from gitnotebook.places.claims import Claims
from gitnotebook.places.elsewhere import Elsewhere, later_changes, rule_as_json
from gitnotebook.places.outside_records import OutsideItem
from gitnotebook.places.private_notebook import PrivateNotebook
from gitnotebook.places.remarks import origin_text
from gitnotebook.store.later_changes import changes_in_words
from gitnotebook.store.staleness import Staleness
from gitnotebook.text import ago


@click.command(
    cls=Command,
    epilog=examples("state", "state --all --json", "state --path services/api", "state --edit", "state --write"),
)
@click.option("--all", "everything", is_flag=True, help="List every completed item, not only the newest 20.")
@click.option("--path", metavar="PATH", help="Leave out the items that are only about other files or folders.")
@click.option("--edit", is_flag=True, help="Edit the state as a document, in git's editor.")
@click.option("--from", "source", metavar="FILE", help="Record how a document differs from the state; - is stdin.")
@click.option("--write", is_flag=True, help="Refresh and stage CURRENT_STATE.md.")
@json_option
@click.pass_context
def state(
    context: click.Context,
    everything: bool,
    path: str | None,
    edit: bool,
    source: str | None,
    write: bool,
    as_json: bool,
) -> None:
    """Show the plan, and the goals, tasks, decisions and constraints that stand.

    The state is the sum of all the handovers in the work tree. What you add, move, reword or tick in it as a
    document becomes entries of this session's handover; under --edit, deleting a line drops its item.
    """
    if edit and source:
        context.fail("Give either --edit or --from.")
    if path and (edit or source or write):
        context.fail("--path only narrows what is shown, so it does not go with --edit, --from or --write.")
    if edit:
        require_editor(context)
    if edit or source:
        _record_edits(source, quiet=as_json)
    if write:
        _write_state_file(quiet=as_json)
    store, position = open_at(Repository())
    staleness = Staleness(store, position.files_at)
    only_path = store.repository.relative(path) if path else "."
    if only_path.partition("/")[0] == "..":
        context.fail(f"{path} is outside the repository.")
    # This filters the items by --path. With no path it is None, which keeps them all.
    keep = None if only_path == "." else lambda item: staleness.applies_in(item.paths, only_path)
    elsewhere = Elsewhere(store)
    claims = Claims(elsewhere)
    branch_rules = elsewhere.rules_on_branches
    rules_to_show = [rule for rule in branch_rules if not keep or staleness.applies_in(rule.paths, only_path)]
    if as_json:
        result = {
            **store.state.as_json(everything, staleness.item_as_json, keep),
            "plan": store.plan.as_json(),
            "claims": [claim.as_json() for claim in claims.standing().values()],
            "other_branches": [rule_as_json(rule, staleness) for rule in rules_to_show],
        }
        if elsewhere.private:
            result["private"] = elsewhere.private.as_json(everything, keep)
        say_json(result)
    elif not (edit or source or write):
        title = f"{store.project_name}, for {only_path}" if keep else store.project_name
        say((f"State of {title}", "bold"))
        if store.plan.open:
            say_heading(f"The plan ({store.plan.progress})")
            say_steps(store.plan.steps)
        _say_state(store.state, everything, staleness, keep, claims.remarks)
        _say_outside_rules(rules_to_show, staleness)
        if elsewhere.private:
            _say_private(elsewhere.private, everything, keep, claims.remarks)
    warn_of_unreadable(store)


def _record_edits(source: str | None, quiet: bool) -> None:
    """Record how a document differs from the state. With no source, the user edits one in git's editor."""
    # The writers are imported here and below, so that only reading the state stays quick.
    from gitnotebook.cli.shared.reports import report_handover, report_notices
    from gitnotebook.recording.state.state_document import edit_state, record_document
    from gitnotebook.recording.transaction import writing

    repository = Repository()
    if source:
        name, content = read_input(source)
        with writing(repository) as transaction:
            recorded = record_document(transaction, name, content)
    else:
        transaction, recorded = edit_state(repository)
    if not quiet:
        if recorded:
            report_handover(transaction, recorded)
        else:
            say("Nothing new to record.")
    report_notices(transaction)


def _write_state_file(quiet: bool) -> None:
    from gitnotebook.cli.shared.reports import report_notices
    from gitnotebook.recording.handovers.writer import record_state_edits
    from gitnotebook.recording.state.state_file import write_state_file
    from gitnotebook.recording.transaction import writing

    with writing(Repository()) as transaction:
        recorded = record_state_edits(transaction)
        write_state_file(transaction, stage=True, with_handover=recorded.handover if recorded else None)
    if not quiet:
        say("Wrote ", (STATE_FILE, "cyan"), " (staged)" if STATE_FILE in transaction.staged else "")
    report_notices(transaction)


def _say_outside_rules(rules: list[OutsideItem], staleness: Staleness) -> None:
    if rules:
        say_heading("Rules from other branches")
    for rule in rules:
        entry = Entry(section=rule.kind, text=rule.text, id=rule.id, details=rule.details, paths=tuple(rule.paths))
        changed = changes_in_words(later_changes(rule, staleness))
        say_bullet(entry, age=origin_text(rule.place, rule.is_on_branch), changed=changed)


def _say_private(
    private: PrivateNotebook, everything: bool, keep: Callable[[StateItem], bool] | None, remarks: dict[str, str]
) -> None:
    """Print what the private notebook adds to the shared state. `remarks` says who has claimed an item, by its id."""
    for name in STATE_SECTIONS:
        items = [item for item in filter(keep, private.store.state.section(name)) if private.is_only_here(item)]
        if items and (everything or name != "completed"):
            say_heading(f"{heading_of(name)} (private)")
            for item in items:
                about = "; ".join(filter(None, [ago(time.time() - item.since), remarks.get(item.id)]))
                say_bullet(item, with_details=name != "completed", age=about)
    if private.next_steps:
        say_heading("Next steps (private)")
        say("\n".join(f"  {number}. {step}" for number, step in enumerate(private.next_steps, start=1)))
    for name in ("problems", "risks"):
        if entries := private.last_sessions.under(name):
            say_heading(f"{heading_of(name)} (private)")
            for entry in entries:
                say_bullet(entry)
    for section in private.last_sessions.other_text:
        say_heading(f"{section.heading or 'Introduction'} (private)")
        say(indent(section.text, "  "))


def _say_state(
    state: ProjectState,
    everything: bool,
    staleness: Staleness,
    keep: Callable[[StateItem], bool] | None,
    remarks: dict[str, str],
) -> None:
    """Print each section of the state, with stale items last, and then any decisions that conflict."""
    now = time.time()
    for name in STATE_SECTIONS:
        items = list(filter(keep, state.section(name)))
        shown = items[:COMPLETED_SHOWN] if name == "completed" and not everything else items
        say_heading(heading_of(name))
        for item in sorted(shown, key=lambda item: staleness.is_stale_as_written(item.paths)):
            is_stale = staleness.is_stale_as_written(item.paths)
            about = "; ".join(filter(None, [ago(now - item.since), remarks.get(item.id)]))
            say_bullet(
                item,
                with_details=name != "completed",
                is_stale=is_stale,
                age=about,
                changed=staleness.changed_since(item),
            )
        if len(shown) < len(items):
            say((f"  and {len(items) - len(shown)} earlier: git quaderno state --all", "dim"))
        elif not items:
            say(("  none", "dim"))
    for old, rivals in state.disagreements:
        say_heading(f'Disagreement: these all replace "{old.text}". Drop or replace all but one.')
        for rival in rivals:
            say_bullet(rival)
