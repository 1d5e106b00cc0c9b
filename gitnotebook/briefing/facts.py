"""Gather, once, everything that the briefing may tell. Nothing here writes to the work tree or fetches."""

import os
import time
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from gitnotebook.gate.rule import recently_uncovered
from gitnotebook.git.index import Status, status
from gitnotebook.git.objects import Commit
from gitnotebook.git.repository import Repository
from gitnotebook.history.lead import find_lead
from gitnotebook.history.links import Work, handovers_of, work_of
from gitnotebook.history.losses import Loss, deleted_by, dropped_from_branch
from gitnotebook.history.opening import open_at
from gitnotebook.history.uncommitted import Vanished, drafts, untracked_records, vanished
from gitnotebook.history.unmerged import Unmerged, unmerged_work
from gitnotebook.hosts.identity import current_identity
from gitnotebook.model.handover import Handover, Run
from gitnotebook.model.layout import in_notebook
from gitnotebook.model.note import Note
from gitnotebook.model.note_matching import match_notes
from gitnotebook.model.session import Identity, Session
from gitnotebook.services import records
from gitnotebook.services.sandbox import restarted_at
from gitnotebook.store.evidence import Verdict, held_runs, untouched_since_failing, verdicts
from gitnotebook.store.staleness import Staleness

SESSIONS_TOLD = 3
_MOST_PATHS = 500


class TaskMatches(NamedTuple):
    """This has the notes that bear on the task, and what to say if the configured model could not be used."""

    scores: dict[str, float]
    notices: list[str]


class Facts:
    def __init__(
        self, repository: Repository, revision: str | None = None, task: str = "", folder: str = "", session: str = ""
    ) -> None:
        self.repository = repository
        self.store, self.position = open_at(repository, revision)
        self.is_live = revision is None and repository.has_work_tree
        self.identity = current_identity(repository.author, session)
        self.now = time.time()
        self.task = task
        self.folder = folder
        self.may_use_model = True
        self.budget: int | None = None  # No part need make more lines than this can hold.
        self.is_by_name = False  # A reader who names the project may be in another folder.
        # The agent hooks set these: the host's id for this session, what they did to services, and their checkpoint.
        self.agent_session = ""
        self.session_began = 0.0
        self.service_news: list[str] = []
        self.checkpoint: dict[str, Any] | None = None

    @classmethod
    def as_when_committed(cls, repository: Repository, commit: str) -> "Facts":
        """Gather the facts as a stranger found them when a commit was the default branch's newest."""
        facts = cls(repository, commit)
        facts.position.default_tips, facts.position.on_default = [commit], True
        facts.identity, facts.now = Identity("", "", ""), facts.position.recent[0].time
        return facts

    @cached_property
    def lead(self) -> Handover | None:
        return find_lead(self.store, self.position, self.identity, self.now, self.session_began)

    @cached_property
    def sessions(self) -> list[Session]:
        """List the last few sessions, newest first, without any that is dated in the future."""
        ledger = self.store.ledger
        last = ledger.last_groups(SESSIONS_TOLD + len(ledger.ahead_of(self.now)))
        groups = (group for group in reversed(last) if not self.position.is_from_the_future(group[0], self.now))
        return ledger.sessions(islice(groups, SESSIONS_TOLD))

    @cached_property
    def lead_session(self) -> Session | None:
        if not self.lead:
            return next(iter(self.sessions), None)
        ledger, card = self.store.ledger, self.lead.card
        holding = (session for session in self.sessions if any(file.path == card.path for file in session.files))
        among_last = next(holding, None)
        return among_last or ledger.sessions(ledger.groups_with([card.id]))[-1]

    @cached_property
    def lead_work(self) -> Work:
        return work_of([self.lead_session], self.position.recent)[0] if self.lead_session else Work([], {})

    @cached_property
    def since_lead(self) -> list[Commit] | None:
        """List the commits made after the leading handover's, or return None if that is not a recent one."""
        for at, commit in enumerate(self.position.recent):
            if self.lead and self.lead.id in handovers_of(commit):
                return self.position.recent[:at]
        return None

    @cached_property
    def since_lead_began(self) -> list[Commit]:
        """List the commits since the leading session began, so that the next one hears of what they undid."""
        recent = self.position.recent
        if own := self.lead_work.commits:
            # It may have begun with a commit that it then reverted, along with that commit's handover.
            for at in range(recent.index(own[-1]) + 1, len(recent)):
                if self._has_standing_handover(recent[at]):
                    return recent[:at]
        elif self.lead and not self.position.holds(self.lead):
            for at, commit in enumerate(recent):
                if handovers_of(commit):
                    return recent[: at + 1]
        return recent

    def _has_standing_handover(self, commit: Commit) -> bool:
        return any(change.path in self.store.ledger.file_paths for change in commit.changes if change.status == "A")

    @cached_property
    def losses(self) -> list[Loss]:
        deleting = (
            commit
            for commit in self.since_lead_began
            if any(change.status == "D" and in_notebook(change.path) for change in commit.changes)
        )
        return deleted_by(self.store, self.position.reader, deleting)

    @cached_property
    def dropped(self) -> list[Loss]:
        return dropped_from_branch(self.store, self.position) if self.is_live else []

    @cached_property
    def untracked(self) -> list[str]:
        return untracked_records(self.store, self.position) if self.is_live else []

    @cached_property
    def uncovered(self) -> list[Commit]:
        return recently_uncovered(self.store.config, self.position)

    @cached_property
    def unexplained(self) -> list[Commit]:
        """List the commits that would be uncovered if the gate were on.

        An agent is reminded of its work whether or not anything is refused.
        """
        return recently_uncovered(self.store.config._replace(policy="commit"), self.position)

    @cached_property
    def uncommitted(self) -> list[Status]:
        return [entry for entry in status(self.repository) if not in_notebook(entry.path)] if self.is_live else []

    @cached_property
    def _drafted_runs(self) -> list[Run]:
        return [run for draft in self.drafts for run in draft.runs]

    @cached_property
    def own_runs(self) -> list[Run]:
        """List the runs of the drafts and of the leading session."""
        files = self.lead_session.files if self.lead_session else ()
        return [*self._drafted_runs, *(run for file in files for run in file.runs)]

    @cached_property
    def verification(self) -> dict[str, Verdict]:
        """Judge the leading session's files, the uncommitted ones, and those on which something still fails."""
        loose = (entry.path for entry in self.uncommitted)
        runs = (*self.own_runs, *(held_runs(self.store) if self.is_live else ()))
        drafted = (path for run in runs if run.status or run in self._drafted_runs for path in run.files)
        failing = untouched_since_failing(self.store, self.position.files_at)
        paths = [*self.lead_work.files, *loose, *drafted, *failing]
        return verdicts(self.store, paths, self.position.files_at)

    @cached_property
    def restarted_at(self) -> float | None:
        return restarted_at(self.store.local) if self.is_live else None

    @cached_property
    def services(self) -> list[records.Status]:
        return records.statuses(self.store) if self.is_live else []

    @cached_property
    def staleness(self) -> Staleness:
        return Staleness(self.store, self.position.files_at)

    @cached_property
    def drafts(self) -> list[Handover]:
        return drafts(self.store, self.position) if self.is_live else []

    @cached_property
    def vanished(self) -> list[Vanished]:
        return vanished(self.store, self.position) if self.is_live else []

    @cached_property
    def unmerged(self) -> list[Unmerged]:
        return unmerged_work(self.store, self.position, self.now) if self.is_live else []

    @cached_property
    def notes(self) -> list[tuple[Note, Sequence[str]]]:
        """List the notes worth showing, best first, each with why it was chosen.

        A note about other paths is left out.
        """
        active = self.store.notes.active
        paths = self._paths_in_play() if any(note.paths for note in active) else []
        folders = [path.rstrip("/") for path in (*paths, self.folder + "/") if path.endswith("/") and path != "/"]
        named = [word.strip("`'\",.:;()") for word in self.task.split() if "/" in word or os.path.splitext(word)[1]]
        matches = match_notes(active, self.task_matches.scores, [*paths, *named, *filter(None, [self.folder])], folders)
        matched = {match.note.path for match in matches}
        general = (note for note in reversed(active) if not note.paths and note.path not in matched)
        chosen = [*((match.note, match.reasons) for match in matches), *((note, ()) for note in general)]
        return sorted(chosen, key=lambda pair: self.staleness.of(pair[0].paths))

    @cached_property
    def task_matches(self) -> TaskMatches:
        if not self.task:
            return TaskMatches({}, [])
        from gitnotebook.search.settings import Settings
        from gitnotebook.search.tasks import task_scores

        notices: list[str] = []
        settings = Settings(semantic=None if self.may_use_model else False, tell=notices.append)
        return TaskMatches(task_scores(self.store, self.task, settings), notices)

    def _paths_in_play(self) -> list[str]:
        committed = list(self.lead_work.files) if self.position.on_default else self.position.changed_paths()
        return [*(entry.path for entry in self.uncommitted), *committed][:_MOST_PATHS]
