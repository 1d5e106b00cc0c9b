"""`boot`, `state`, `log` and `show`."""

import click

from gitnotebook.briefing.fitting import DEFAULT_BUDGET
from gitnotebook.cli import views
from gitnotebook.cli.base import Command, examples, json_option, require_editor
from gitnotebook.cli.output import say, say_json
from gitnotebook.gate.rule import recently_uncovered
from gitnotebook.git.repository import Repository
from gitnotebook.history.links import commit_as_json
from gitnotebook.history.opening import open_at
from gitnotebook.history.session_records import SessionRecord, session_records
from gitnotebook.history.why import sessions_touching
from gitnotebook.model.item import Item
from gitnotebook.model.note import Note
from gitnotebook.search.lookup import CommitRecord, found_as_json, look_up
from gitnotebook.store.staleness import Staleness
from gitnotebook.text import count


@click.command(cls=Command, epilog=examples("boot", "boot --task 'speed up the upload tests'", "boot --at origin/main"))
@click.argument("project", default="")
@click.option(
    "--budget", type=int, default=DEFAULT_BUDGET, show_default=True, metavar="BYTES", help="The most to print."
)
@click.option("--task", default="", metavar="TEXT", help="What you are about to do; its notes come first.")
@click.option("--path", default="", metavar="DIR", help="Brief for work in this folder, in whichever repository it is.")
@click.option("--at", "revision", metavar="REV", help="Brief from a commit alone, ignoring the work tree.")
@click.option("--full", is_flag=True, help="Lift the budget.")
@json_option
def boot(project: str, budget: int, task: str, path: str, revision: str | None, full: bool, as_json: bool) -> None:
    """Print the briefing that a session starts from.

    It gives the next step first, then the handover, the state, the manual, the field notes and recent history, and
    says what it left out. It never writes to the work tree or fetches. PROJECT is a name or alias that
    `git quaderno projects` lists, and works from any folder.
    """
    from gitnotebook.cli.booting import print_briefing

    print_briefing(project, None if full else budget, task, path, revision, as_json)


@click.command(cls=Command, epilog=examples("state", "state --all --json", "state --edit", "state --write"))
@click.option("--all", "everything", is_flag=True, help="List every completed item, not only the newest 20.")
@click.option("--edit", is_flag=True, help="Edit the state as a document, in git's editor.")
@click.option("--from", "source", metavar="FILE", help="Record how a document differs from the state; - is stdin.")
@click.option("--write", is_flag=True, help="Refresh and stage CURRENT_STATE.md.")
@json_option
@click.pass_context
def state(context: click.Context, everything: bool, edit: bool, source: str | None, write: bool, as_json: bool) -> None:
    """Show the goals, tasks, decisions and constraints that stand.

    The state is the sum of all the handovers in the work tree. What you add, move, reword or tick in it as a
    document becomes entries of this session's handover; deleting a line closes nothing.
    """
    if edit and source:
        context.fail("Give either --edit or --from.")
    if edit:
        require_editor(context)
    if edit or source or write:
        from gitnotebook.cli.state_writing import write_state

        write_state(edit, source, write, quiet=as_json)
    store, position = open_at(Repository())
    staleness = Staleness(store, position.files_at)
    if as_json:
        say_json(store.state.as_json(everything, staleness.item_as_json))
    elif not (edit or source or write):
        views.say_state(store.project_name, store.state, everything, staleness)
    views.warn_of_unreadable(store)


@click.command(cls=Command, epilog=examples("log", "log -n 3 --json", "log -- upload/retry.py"))
@click.argument("paths", metavar="[-- PATH...]", nargs=-1)
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="How many.")
@click.option("--all", "everything", is_flag=True, help="List every session.")
@json_option
def log(paths: tuple[str, ...], limit: int, everything: bool, as_json: bool) -> None:
    """List the sessions, newest first, each with its commits; with paths, those that changed them."""
    store, position = open_at(Repository(), in_bulk=True)
    from_root = [store.repository.relative(path) for path in paths]
    sessions = sessions_touching(store, position, from_root) if paths else store.ledger.groups
    records = session_records(store, position, store.ledger.sessions(sessions[::-1][: None if everything else limit]))
    uncovered = recently_uncovered(store.config, position)
    if paths:
        folders = tuple("" if path == "." else path + "/" for path in from_root)
        uncovered = [
            commit for commit in uncovered if any((change.path + "/").startswith(folders) for change in commit.changes)
        ]
    views.warn_of_unreadable(store)
    if as_json:
        handovers, commits = [record.as_json() for record in records], list(map(commit_as_json, uncovered))
        say_json({"handovers": handovers, "total": len(sessions), "uncovered": commits})
        return
    if uncovered:
        say(("Not in any handover", "bold"))
        views.say_commits(uncovered)
    for position_in_log, record in enumerate(records):
        if position_in_log or uncovered:
            say()
        views.say_log_entry(record)
    if not records:
        say("No session changed that." if paths else "No handovers yet. Write one: git quaderno handover -h")
    elif len(records) < len(sessions):
        say((f"\nAnd {count(len(sessions) - len(records), 'earlier session')}: git quaderno log --all", "dim"))


@click.command(
    cls=Command,
    epilog=examples(
        "show k3f9qa", "show r7d2", "show 7", "show HEAD", "show manual", "show skill:deploy", "show t:9c41e07b2d/3"
    ),
)
@click.argument("reference", metavar="REF")
@json_option
def show(reference: str, as_json: bool) -> None:
    """Show a handover, an item, a note, a commit, the manual, a skill or a transcript."""
    from gitnotebook.transcripts.sessions import PREFIX
    from gitnotebook.transcripts.showing import transcripts_of

    store, position = open_at(Repository(), in_bulk=True)
    if reference.startswith(PREFIX):
        from gitnotebook.cli.transcripts import show_transcript

        show_transcript(store, reference, as_json)
        return
    found, staleness = look_up(store, position, reference), Staleness(store, position.files_at)
    match found:
        case SessionRecord() if as_json:
            say_json({**found.as_json(), "transcripts": transcripts_of(store, found.session.files)})
        case _ if as_json:
            say_json(found_as_json(found, staleness))
        case Note():
            views.say_note(store.notes, found, staleness)
        case Item():
            views.say_item(found, staleness)
        case SessionRecord():
            views.say_session(found, transcripts_of(store, found.session.files))
        case CommitRecord():
            views.say_commit(found)
        case _:
            say(found.text or f"{found.path} is missing or empty.")
