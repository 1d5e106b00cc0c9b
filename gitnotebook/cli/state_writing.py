"""The flags of `state` that write."""

from gitnotebook.cli.base import read_input
from gitnotebook.cli.output import say
from gitnotebook.cli.reports import report_handover, report_notices
from gitnotebook.git.repository import Repository
from gitnotebook.model.layout import STATE_FILE
from gitnotebook.recording.handovers import record_state_edits
from gitnotebook.recording.state_document import edit_state, record_document
from gitnotebook.recording.state_file import write_state_file
from gitnotebook.recording.transaction import writing


def write_state(edit: bool, source: str | None, refresh: bool, quiet: bool) -> None:
    repository = Repository()
    if edit or source:
        if source:
            name, content = read_input(source)
            with writing(repository) as transaction:
                recorded = record_document(transaction, name, content)
        else:
            transaction, recorded = edit_state(repository)
        if not quiet:
            report_handover(transaction, recorded) if recorded else say("Nothing new to record.")
        report_notices(transaction)
    if refresh:
        with writing(repository) as transaction:
            recorded = record_state_edits(transaction)
            write_state_file(transaction, stage=True, with_handover=recorded and recorded.handover)
        if not quiet:
            say("Wrote ", (STATE_FILE, "cyan"), " (staged)" if STATE_FILE in transaction.staged else "")
        report_notices(transaction)
