"""CURRENT_STATE.md: the state, rendered for people and for agents without the tool."""

import re
from collections.abc import Sequence

from gitnotebook.errors import RefusedError
from gitnotebook.history.links import history_back_to, work_of
from gitnotebook.history.position import Position
from gitnotebook.notebook.document import apply_edits
from gitnotebook.notebook.escaping import escape_heading
from gitnotebook.notebook.handover import Entry, Handover, Reference
from gitnotebook.notebook.ids import digest
from gitnotebook.notebook.layout import STATE_FILE
from gitnotebook.notebook.sessions import group_sessions
from gitnotebook.notebook.sources import commit_source, index_source
from gitnotebook.notebook.state import COMPLETED_SHOWN, Item, State
from gitnotebook.notebook.vocabulary import STATE_SECTIONS, heading_of
from gitnotebook.recording.closing import files_table
from gitnotebook.recording.rendering import entry_lines
from gitnotebook.recording.transaction import Transaction
from gitnotebook.text import count, one_line, utc

_DIGEST = re.compile(r"^<!-- digest of the text below: ([0-9a-f]+) -->$", re.MULTILINE)


def _digest(body: str) -> str:
    # Editors and formatters change white space without being asked.
    return digest(" ".join(body.split()), 16)


def _item_lines(item: Item, section: str) -> list[str]:
    details = {} if section == "completed" else item.details
    replaces = tuple(Reference(old.id, old.text) for old in item.replaces if section != "completed")
    return entry_lines(Entry(section, item.text, item.id, details, item.paths, replaces))


def _last_files(handovers: Sequence[Handover], position: Position) -> list[str]:
    sessions = group_sessions(handovers)[-1:]
    if not sessions:
        return []
    # The table of a closing handover also has the files of the commit that is still being made.
    if tables := [section.text for section in sessions[0].newest.sections if section.key == "files"]:
        return tables[0].split("\n")
    files = work_of(sessions, history_back_to(position, sessions[0].files))[0].files
    return files_table(files) if files else []


def render_state_file(project: str, handovers: Sequence[Handover], position: Position) -> list[str]:
    state = State(handovers)
    body = []
    for section in STATE_SECTIONS:
        items = state.section(section)
        shown = items[:COMPLETED_SHOWN] if section == "completed" else items
        lines = [line for item in shown for line in _item_lines(item, section)] or ["None."]
        if len(shown) < len(items):
            lines += ["", f"And {count(len(items) - len(shown), 'earlier item')}: `git quaderno state --all`."]
        body += ["", f"## {heading_of(section)}", *lines]
    body += ["", "## Files", *(_last_files(handovers, position) or ["None in the last session."])]
    date = utc(max((file.written for file in handovers), default=0), "%Y-%m-%d %H:%M UTC")
    return [
        f"# Current state of {escape_heading(one_line(project))}",
        "",
        f"As of {date}. Newer files in `handovers/` win; `git quaderno state` prints the live state.",
        "",
        f"<!-- digest of the text below: {_digest(chr(10).join(body))} -->",
        *body,
    ]


def is_edited(transaction: Transaction) -> bool:
    """A file that matches its digest, or HEAD's version, is not edited, however stale it is."""
    text = transaction.store.text(STATE_FILE)
    header = _DIGEST.search(text)
    if not text.strip() or (header and header[1] == _digest(text[header.end() :])):
        return False
    committed = transaction.store.of(commit_source(transaction.position.reader, transaction.position.tip))
    return _digest(text) != _digest(committed.text(STATE_FILE))


def write_state_file(
    transaction: Transaction, stage: bool, with_handover: Handover | None = None, project: str = ""
) -> None:
    """It counts the staged and committed handovers, so that it never tells of a draft that is not in the repository."""
    if is_edited(transaction):
        fix = f"Record the edits with `git quaderno handover`, then discard them: git checkout HEAD -- :/{STATE_FILE}"
        raise RefusedError(f"{STATE_FILE} was edited by hand, and refreshing it would lose the edits", fix)
    store = transaction.store
    handovers = {file.path: file for file in store.of(index_source(transaction.repository)).handovers}
    handovers |= {with_handover.path: with_handover} if with_handover else {}
    ordered = sorted(handovers.values(), key=lambda file: file.order)
    lines = render_state_file(project or store.project_name, ordered, transaction.position)
    present = store.content(STATE_FILE)
    transaction.write(STATE_FILE, apply_edits(present, [(0, len(present.splitlines()), lines)]))
    if stage:
        transaction.stage([STATE_FILE])


def refresh_state_file(transaction: Transaction, stage: bool, with_handover: Handover, project: str = "") -> None:
    """As part of closing a session, which must not fail for this."""
    try:
        write_state_file(transaction, stage, with_handover, project)
    except RefusedError as error:
        transaction.notices.append(f"Not refreshed: {error.problem}.")
