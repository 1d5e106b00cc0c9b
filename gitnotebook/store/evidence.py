"""Tell what the recorded runs say of a file as it is now. They are self-reported: see docs/validators.md."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitnotebook.git.content import committed_blobs, work_tree_blobs
from gitnotebook.model.handover import Handover, Run
from gitnotebook.store.store import Store

NEVER_RUN = "never run"
_HELD = "untracked-runs"
_MOST_RUNS = 20
_MOST_HANDOVERS = 60


class Verdict(NamedTuple):
    """A verdict is `passed`, `failed`, `stale` or `never run`, with the run that says so."""

    status: str
    run: Run | None = None


def held_runs(store: Store) -> list[Run]:
    """List the newest run of each command, with the untracked files that it tested.

    These runs are held apart so that those files' names stay on this machine.
    """
    return list(map(Run._make, json.loads(store.local.read_sealed(_HELD) or "[]")))


def hold_runs(store: Store, runs: Sequence[Run]) -> None:
    if runs:
        store.local.write_sealed(_HELD, json.dumps(runs[-_MOST_RUNS:]).encode())
    else:
        store.local.remove(_HELD)


def _standing_held_runs(store: Store) -> list[Run]:
    """List the held runs, without the failures of a command that has passed since.

    Another clone may have run it, and cannot name this one's untracked files to clear them.
    """
    held = held_runs(store)
    recent = store.ledger.newest_where(bool, _MOST_HANDOVERS) if held else []
    passed_at = {key: run.time for file in reversed(recent) for run in file.runs if not run.status for key in run.keys}
    return [run for run in held if not run.status or all(passed_at.get(key, 0) <= run.time for key in run.keys)]


def _verdict(runs: list[Run], path: str, blob: str) -> Verdict:
    """Judge a file by the runs that list it, oldest first. Only the same command can make up for a failure."""
    current = [run for run in runs if run.files[path] == blob]
    if not current:
        return Verdict("stale", runs[-1])
    later: set[str] = set()
    for run in reversed(current):
        if run.status and later.isdisjoint(run.keys):
            return Verdict("failed", run)
        later.update(run.keys)
    return Verdict("passed", current[-1])


def _blobs(store: Store, paths: Sequence[str], commit: str) -> dict[str, str]:
    return committed_blobs(store.repository, commit, paths) if commit else work_tree_blobs(store.repository, paths)


def verdicts(
    store: Store, paths: Iterable[str], commit: str = "", adding: Sequence[Handover] = ()
) -> dict[str, Verdict]:
    """Judge files as they are in a commit, or else in the work tree.

    `adding` has handovers that are not yet in the store.
    """
    found = dict.fromkeys(paths, Verdict(NEVER_RUN))
    held = [] if commit else _standing_held_runs(store)
    unstored = (*held, *(run for file in adding for run in file.runs))
    # Only the files that some run lists are worth hashing.
    tested = {*store.ledger.tested(found), *(path for run in unstored for path in run.files if path in found)}
    blobs = dict.fromkeys(tested, "") | _blobs(store, sorted(tested), commit)
    listing: dict[str, list[Run]] = {}
    # The order is that of the handovers, which does not depend on anyone's clock.
    for run in (*held, *store.ledger.runs_on(blobs, adding)):
        for path in run.files.keys() & tested:
            listing.setdefault(path, []).append(run)
    return found | {path: _verdict(runs, path, blobs[path]) for path, runs in listing.items()}


def failed_lately(store: Store) -> list[Run]:
    return [run for run in store.ledger.failed_runs(_MOST_RUNS) if run.files]


def untouched_since_failing(store: Store, commit: str = "") -> list[str]:
    """List the files of each failed run, of whichever session, of which not one file has changed since."""
    runs = failed_lately(store)
    # One file tells of most of them, and spares hashing the rest.
    first = _blobs(store, [min(run.files) for run in runs], commit)
    runs = [run for run in runs if first.get(min(run.files)) == run.files[min(run.files)]]
    blobs = _blobs(store, sorted({path for run in runs for path in run.files}), commit)
    return [path for run in runs if run.files.items() <= blobs.items() for path in run.files]


def doubts(found: Mapping[str, Verdict]) -> list[tuple[Verdict, list[str]]]:
    """List the failed and then the stale files, grouped by the run that says so."""
    groups: dict[tuple[str, str, str], tuple[Verdict, list[str]]] = {}
    for path, verdict in found.items():
        if verdict.run and verdict.status != "passed":
            key = verdict.status, verdict.run.name, verdict.run.command
            _, paths = groups.setdefault(key, (verdict, []))
            paths.append(path)
    return [groups[key] for key in sorted(groups)]
