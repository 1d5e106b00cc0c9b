"""What the recorded runs say of a file as it is now. They are self-reported: see docs/validators.md."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitnotebook.git.content import committed_blobs, work_tree_blobs
from gitnotebook.notebook.handover import Handover, Run
from gitnotebook.notebook.store import Store

NEVER_RUN = "never run"


class Verdict(NamedTuple):
    """`passed`, `failed`, `stale` or `never run`, with the run that says so."""

    status: str
    run: Run | None = None


def _verdict(runs: list[Run], path: str, blob: str) -> Verdict:
    """`runs` are those that list the file, oldest first."""
    current = [run for run in runs if run.files[path] == blob]
    if not current:
        return Verdict("stale", runs[-1])
    newest_of_each = {run.name: run for run in current if run.name}
    deciding = next((run for run in (current[-1], *newest_of_each.values()) if run.status), current[-1])
    return Verdict(deciding.result, deciding)


def verdicts(
    store: Store, paths: Iterable[str], commit: str = "", adding: Sequence[Handover] = ()
) -> dict[str, Verdict]:
    """For files as they are in a commit, or else in the work tree. `adding` are handovers not yet in the store."""
    repository = store.repository
    found = dict.fromkeys(paths, Verdict(NEVER_RUN))
    listing: dict[str, list[Run]] = {}
    for run in sorted(store.ledger.runs_on(found, adding), key=lambda run: run.time):
        for path in run.files.keys() & found.keys():
            listing.setdefault(path, []).append(run)
    tested = list(listing)
    blobs = committed_blobs(repository, commit, tested) if commit else work_tree_blobs(repository, tested)
    return found | {path: _verdict(runs, path, blobs.get(path, "")) for path, runs in listing.items()}


def doubts(found: Mapping[str, Verdict]) -> list[tuple[Verdict, list[str]]]:
    """The failed and then the stale files, grouped by the run that tells."""
    groups: dict[tuple[str, str, str], tuple[Verdict, list[str]]] = {}
    for path, verdict in found.items():
        if verdict.run and verdict.status != "passed":
            groups.setdefault((verdict.status, verdict.run.name, verdict.run.command), (verdict, []))[1].append(path)
    return [groups[key] for key in sorted(groups)]
