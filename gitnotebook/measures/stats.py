"""The measures, overall and by week. Each is a ratio of two counts, and none shows an effect on any agent."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from gitnotebook.briefing.compose import compose
from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import DEFAULT_BUDGET
from gitnotebook.errors import QuadernoError
from gitnotebook.format.dates import parse_time
from gitnotebook.gate.rule import Candidate, needs_handover
from gitnotebook.git.objects import Commit
from gitnotebook.history.links import handovers_of, waiver_in
from gitnotebook.history.position import Position
from gitnotebook.model.handover import Entry, Handover
from gitnotebook.model.layout import CONFIG, MANUAL, is_record
from gitnotebook.model.note import Note
from gitnotebook.model.regexes import searches
from gitnotebook.store.store import Store
from gitnotebook.text import size, utc

DEFINITIONS = {
    "error_repeat_rate": "The share of problems that repeat an earlier note, by `Repeats` or by its `errors`.",
    "reeducation_overhead": "The briefing's size, over that of the handovers, notes and manual it stands for.",
    "decision_consistency": "The share of decisions that the next three sessions did not replace, drop or contradict.",
    "gate_coverage": "The share of gated commits that brought a handover update of their own.",
}
# What each measure's two counts are called.
COUNTS = {
    "error_repeat_rate": ("repeats", "problems"),
    "reeducation_overhead": ("briefing_bytes", "history_bytes"),
    "decision_consistency": ("kept", "decisions"),
    "gate_coverage": ("covered", "commits"),
}
_MOST_COMMITS = 5000
_WEEKS_OF_BRIEFINGS = 12
_SESSIONS_AFTER = 3


class _Case(NamedTuple):
    time: int
    counts: bool


def _monday(moment: float) -> str:
    return utc(moment - time.gmtime(moment).tm_wday * 86400, "%Y-%m-%d")


def _ratio(measure: str, part: int, whole: int) -> dict[str, Any]:
    return {
        "value": round(part / whole, 4) if whole else None,
        **dict(zip(COUNTS[measure], (part, whole), strict=True)),
    }


class _Evidence:
    def __init__(self, store: Store, position: Position, since: int) -> None:
        self.store, self.position, self.since = store, position, since

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first, back to the start of the notebook."""
        found: list[Commit] = []
        pages = self.position.pages() if CONFIG in self.position.committed_files else ()
        for commit in islice(chain.from_iterable(pages), _MOST_COMMITS):
            found.append(commit)
            if any(change.path == CONFIG and change.status == "A" for change in commit.changes):
                break
        return found

    @cached_property
    def _added_in(self) -> dict[str, int]:
        """For each file, how many commits ago it came."""
        numbered = enumerate(self.commits)
        return {change.path: at for at, commit in numbered for change in commit.changes if change.status == "A"}

    def _came_before(self, note: Note, file: Handover) -> bool:
        """A note that came in the same commit as a problem was learnt from it."""
        if note.path in self._added_in:
            return self._added_in[note.path] > self._added_in.get(file.path, -1)
        created = parse_time(note.field("created"))
        return created is None or created[0] <= file.written

    def _repeated(self, problem: Entry, file: Handover) -> Note | None:
        named = self.store.notes.named(problem.details.get("repeats", "").partition(" ")[0])
        text = "\n".join([problem.text, *problem.details.values()])
        warned = (note for note in self._with_errors if self._came_before(note, file))
        return (
            named[0]
            if named
            else next((n for n in warned if any(searches(e, text) for e in n.trigger("errors"))), None)
        )

    @cached_property
    def _with_errors(self) -> list[Note]:
        return [note for note in self.store.notes if note.trigger("errors")]

    @cached_property
    def problems(self) -> list[tuple[int, Note | None]]:
        files = (file for file in self.store.handovers if file.written >= self.since)
        return [(file.written, self._repeated(problem, file)) for file in files for problem in file.under("problems")]

    def decisions(self) -> Iterator[_Case]:
        session_of = {file.id: at for at, session in enumerate(self.store.ledger.groups) for file in session}
        for item in self.store.state.items:
            made = next((mention for mention in item.mentions if mention.outcome == "decisions"), None)
            if made is None:
                continue
            undoing = [mention for mention in item.mentions if mention.outcome in ("replaced", "dropped")]
            # A rival that replaces the same decision contradicts this one.
            undoing += (rival.mentions[0] for old in item.replaces for rival in old.replaced_by if rival is not item)
            distances = (session_of[mention.handover] - session_of[made.handover] for mention in undoing)
            yield _Case(made.time, not any(0 < distance <= _SESSIONS_AFTER for distance in distances))

    @cached_property
    def gated(self) -> list[Commit]:
        """With the waived ones, which are what the measure is meant to show."""
        config, commits = self.store.config, (commit for commit in self.commits if commit.time >= self.since)
        return [commit for commit in commits if needs_handover(config, Candidate.of(commit), heeds_waiver=False)]

    def overhead(self, commit: str | None) -> dict[str, Any]:
        with suppress(QuadernoError):
            facts = Facts(self.store.repository, commit)
            source = facts.store.source
            paths = {path for path in source.paths if is_record(path) or path == MANUAL}
            history = sum(len(content) for content in source.read(list(paths)).values() if isinstance(content, bytes))
            archive = facts.store.ledger.archive
            history += sum(
                len(text) for path, (_, text) in archive.contents(archive.packs).items() if path not in paths
            )
            if facts.store.ledger.outlines:
                return _ratio("reeducation_overhead", size(compose(facts, DEFAULT_BUDGET).text), history)
        return _ratio("reeducation_overhead", 0, 0)


def compute_stats(store: Store, position: Position, since: int = 0) -> dict[str, Any]:
    evidence = _Evidence(store, position, since)
    cases = {
        "error_repeat_rate": [_Case(moment, note is not None) for moment, note in evidence.problems],
        "decision_consistency": [case for case in evidence.decisions() if case.time >= since],
        "gate_coverage": [_Case(commit.time, bool(handovers_of(commit))) for commit in evidence.gated],
    }
    waived = [commit.time for commit in evidence.gated if waiver_in(commit.message) and not handovers_of(commit)]

    def measured(includes: Callable[[int], bool], overhead: dict[str, Any]) -> dict[str, Any]:
        def ratio(name: str, listed: Sequence[_Case]) -> dict[str, Any]:
            chosen = [case.counts for case in listed if includes(case.time)]
            return _ratio(name, sum(chosen), len(chosen))

        ratios = {name: ratio(name, cases[name]) if name in cases else overhead for name in DEFINITIONS}
        return {**ratios, "waivers": sum(map(includes, waived))}

    moments = [file.written for file in store.handovers if file.written >= since]
    mondays = sorted({_monday(moment) for moment in (*moments, *(commit.time for commit in evidence.gated))})
    last_commits = {_monday(commit.time): commit.id for commit in reversed(evidence.commits)}
    weeks = []
    for monday in mondays:
        # Each week's briefing has to be built again from its last commit, so only the recent ones are.
        can_rebuild = monday in last_commits and monday in mondays[-_WEEKS_OF_BRIEFINGS:]
        overhead = evidence.overhead(last_commits[monday]) if can_rebuild else _ratio("reeducation_overhead", 0, 0)
        start = (parse_time(f"{monday}T00:00:00") or (0, False))[0]
        weeks.append({"week": monday, **measured(range(start, start + 7 * 86400).__contains__, overhead)})
    overall = measured(lambda _: True, evidence.overhead(position.files_at or None))
    notes = {note.path: note for note in store.notes}
    repeated = Counter(note.path for _, note in evidence.problems if note)
    return {
        "since": utc(since, "%Y-%m-%d") if since else None,
        **overall,
        **{name: {**overall[name], "definition": definition} for name, definition in DEFINITIONS.items()},
        "most_repeated_notes": [_repeated_note(store, notes[path], times) for path, times in repeated.most_common(5)],
        "weeks": weeks,
    }


def _repeated_note(store: Store, note: Note, times: int) -> dict[str, Any]:
    comes_in_time = note.trigger("commands") or note.paths  # `errors` tells of it only afterwards
    needs = (
        None
        if note.trigger("forbid")
        else "a validator or a `forbid` pattern"
        if comes_in_time
        else "a `commands` or `paths` trigger"
    )
    return {
        "number": note.number,
        "label": store.notes.label(note),
        "text": note.rule,
        "repeats": times,
        "needs": needs,
    }


def as_percent(value: float | None) -> str:
    return "no data" if value is None else f"{value:.1%}" if 0 < value < 0.1 else f"{value:.0%}"
