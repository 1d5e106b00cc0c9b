"""Gather everything that the briefing may say. Nothing here writes to the work tree or fetches.

The briefing's sections, the panel and the agent hooks' reminders all read a `Facts`. The "lead" is the handover whose
next steps the session should follow (see `history/lead.py`), and the "leading session" is the one that wrote it. A
"draft" is a handover that is not committed yet. A "card" is a handover's entry in the catalogue, the cached list of
them all. A "run" is a test or check that `verify` recorded.
"""

import os
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from gitnotebook.gate.rule import recently_uncovered
from gitnotebook.git.index import Status, status
from gitnotebook.git.objects import Commit
from gitnotebook.git.repository import Repository
from gitnotebook.history.lead import find_lead
from gitnotebook.history.links import Work, handovers_updated_by, work_of
from gitnotebook.history.losses import Loss, dropped_from_branch, losses_to_report, lost_with_branches
from gitnotebook.history.opening import open_at
from gitnotebook.history.reverts import Revert, reverts_among
from gitnotebook.history.uncommitted import Vanished, drafts, untracked_records, vanished
from gitnotebook.history.unmerged import Unmerged, branches_not_read, unmerged_work
from gitnotebook.hosts.identity import current_identity
from gitnotebook.local.disk import is_inside
from gitnotebook.local.session_words import Checkpoint
from gitnotebook.model.handover import PLAN, Card, Handover, Run
from gitnotebook.model.item import StateItem
from gitnotebook.model.layout import in_notebook
from gitnotebook.model.plan import Step
from gitnotebook.model.session import Identity, Session
from gitnotebook.model.steps import is_finished
from gitnotebook.places.claims import Claims
from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.recall.corpus import MOST_READ_IN_A_HOOK, Corpus
from gitnotebook.recall.engine import Situation, keys_declaring, recall
from gitnotebook.recall.triggers import Match
from gitnotebook.services import service_files
from gitnotebook.services.sandbox import restarted_at
from gitnotebook.store.evidence import Failure, Verdict, standing_failures, verdicts
from gitnotebook.store.staleness import Staleness

if TYPE_CHECKING:
    from gitnotebook.places.neighbours import Neighbour

# The briefing describes this many of the last sessions.
SESSIONS_SHOWN = 3
_MOST_PATHS_IN_PLAY = 500
_SESSIONS_SEARCHED_FOR_IMPORTS = 20
# An import from these kinds of source keeps prose, which the briefing quotes.
_PROSE_SOURCE_KINDS = ("handover", "state", "notes", "planned")
_STEPS_TO_RANK_BY = 5
_MOST_NEAR = 20


class Facts:
    """What the sections of a briefing read. Each fact is computed when it is first asked for, and only once.

    With a `revision`, the notebook is read from that commit. Then `is_live` is False, and every fact about the work
    tree or the clone is empty. `task` is what the reader is about to do, `folder` narrows the briefing to one folder,
    and `session` is the agent host's id for the reader's session.
    """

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
        # Ranking adds a notice here if the configured search model cannot be used.
        self.notices: list[str] = []

        # A caller may set the rest, before it asks for any fact that depends on them.
        # This is `folder` as the reader would type it from their current directory.
        self.typed_folder = folder
        # `compose` sets this, so that no section makes more lines than so many bytes can hold.
        self.budget: int | None = None
        # This is True if the reader named a project or a path, and so may be outside the repository.
        self.is_by_name = False
        # A hook waits neither for the search model nor for a large index.
        self.is_for_a_hook = False
        # This is False if a prompt hook will give the ranked list of records with the first task.
        self.includes_task_list = True
        # This is the host's own id for the session, whereas `identity.session` is a hash of it.
        self.agent_session = ""
        # This is False if a commit made from the reader's shell will run no git hooks.
        self.shell_runs_hooks = repository.runs_hooks and not repository.uses_jujutsu
        # This is True if a start hook ran out of time, and read only the newest handovers.
        self.is_partial = False
        # This is when the reader's session began. It is set only where `identity` has no session.
        self.session_began = 0.0
        # These sentences say what the start hook did to services.
        self.service_news: list[str] = []
        # This is what the hooks saved of the session before the host compacted its context.
        self.checkpoint: Checkpoint | None = None

    @classmethod
    def as_when_committed(cls, repository: Repository, commit: str) -> "Facts":
        """Return the facts as a stranger would have found them when a commit was the default branch's newest."""
        facts = cls(repository, commit)
        facts.position.default_tips, facts.position.on_default = [commit], True
        facts.identity, facts.now = Identity(author="", agent="", session=""), facts.position.recent[0].time
        return facts

    @cached_property
    def lead(self) -> Handover | None:
        return find_lead(self.store, self.position, self.identity, self.now, self.session_began, self.ids_about_folder)

    @property
    def has_imported_handover(self) -> bool:
        """Return True if a recent import brought prose from anything but a file of lessons."""
        return any(file.field("source_kind") != "notes" for file in self.recent_imports)

    @cached_property
    def recent_imports(self) -> list[Handover]:
        """List the handovers that hold imported prose, newest first.

        An import stops counting as recent once SESSIONS_SHOWN sessions with work of their own have followed it.
        """
        last_files = chain.from_iterable(session.files for session in self.sessions)
        if not any(file.field("imported") for file in last_files):
            return []
        handover_log = self.store.handover_log
        imports: list[Handover] = []
        later_sessions = 0
        for session in handover_log.sessions(
            reversed(handover_log.last_session_groups(_SESSIONS_SEARCHED_FOR_IMPORTS))
        ):
            imports += [file for file in reversed(session.files) if file.field("source_kind") in _PROSE_SOURCE_KINDS]
            if not all(file.field("imported") for file in session.files):
                later_sessions += 1
            if later_sessions == SESSIONS_SHOWN:
                break
        return imports

    @cached_property
    def ids_about_folder(self) -> set[str]:
        """Return the ids of the handovers about the folder. With no folder, or none about it, the set is empty."""
        if not self.folder:
            return set()
        from gitnotebook.history.folders import handovers_about

        has_changes_there = any(is_inside(entry.path.rstrip("/"), self.folder) for entry in self.uncommitted)
        return handovers_about(self.store, self.position, self.folder, self.drafts if has_changes_there else [])

    def applies_here(self, item: StateItem) -> bool:
        """Return False for an item whose paths are all outside the briefing's folder."""
        return not self.folder or self.staleness.applies_in(item.paths, self.folder)

    @cached_property
    def planned(self) -> list[Step]:
        """List the plan's open steps, without those that are only about another folder."""
        steps = self.store.plan.open
        return [step for step in steps if not self.folder or self.staleness.applies_in(step.paths, self.folder)]

    @property
    def steps_of_lead(self) -> list[str]:
        """List the lead's next steps, or none if it says that the work is finished.

        A step is left out if it belongs to a plan that has since been lost, as by a revert.
        """
        if not self.lead or is_finished(self.lead.next_steps):
            return []
        lost: set[str] = set()
        if self.lead.field(PLAN):
            for loss in self.losses:
                lost.update(step.text for step in loss.steps)
        return [step for step in self.lead.next_steps if step not in lost]

    @cached_property
    def next_steps(self) -> list[str]:
        """List the plan's open steps, and then the leading handover's others."""
        return list(dict.fromkeys([*(step.text for step in self.planned), *self.steps_of_lead]))

    @property
    def landed_branch(self) -> str:
        """Return the branch that the lead's steps were written on, if it was merged since. Some may then be done."""
        if self.lead and self.steps_of_lead and self.position.has_landed(self.lead):
            return self.lead.field("branch")
        return ""

    def _relevant_cards(self, session: Sequence[Card]) -> list[Card]:
        """Keep those of a session's handovers whose work is in this checkout, and in the folder if there is one."""
        here = [card for card in session if self.position.is_here(card)]
        if self.ids_about_folder:
            return [card for card in here if card.id in self.ids_about_folder]
        return here

    def _relevant_groups(self, sessions: Iterable[Sequence[Card]]) -> list[list[Card]]:
        """Cut each session down to its relevant handovers, and leave out a session that has none."""
        groups = []
        for session in sessions:
            if cards := self._relevant_cards(session):
                groups.append(cards)
        return groups

    @cached_property
    def sessions(self) -> list[Session]:
        """List the last few sessions, newest first, without any that is dated in the future."""
        handover_log = self.store.handover_log
        last = handover_log.last_session_groups(SESSIONS_SHOWN + len(handover_log.ahead_of(self.now)))
        if self.ids_about_folder:
            last = self._relevant_groups(handover_log.session_groups_with(self.ids_about_folder))
        elif not self.store.kind.is_per_branch:
            last = self._relevant_groups(handover_log.session_groups)
        groups = (group for group in reversed(last) if not self.position.is_from_the_future(group[0], self.now))
        return handover_log.sessions(islice(groups, SESSIONS_SHOWN))

    @cached_property
    def lead_session(self) -> Session | None:
        """Return the session that wrote the lead, or with no lead, the newest session."""
        if not self.lead:
            return self.sessions[0] if self.sessions else None
        handover_log, card = self.store.handover_log, self.lead.card
        for session in self.sessions:
            if any(file.path == card.path for file in session.files):
                return session
        groups = [self._relevant_cards(group) for group in handover_log.session_groups_with([card.id])]
        return handover_log.sessions(groups)[-1]

    @cached_property
    def lead_work(self) -> Work:
        """Return the leading session's recent commits and the files that they changed."""
        return (
            work_of([self.lead_session], self.position.recent)[0] if self.lead_session else Work(commits=[], files={})
        )

    @cached_property
    def since_lead(self) -> list[Commit] | None:
        """List the commits made after the leading handover's, or return None if that is not a recent one."""
        for index, commit in enumerate(self.position.recent):
            if self.lead and self.lead.id in handovers_updated_by(commit):
                return self.position.recent[:index]
        return None

    @cached_property
    def since_lead_began(self) -> list[Commit]:
        """List the recent commits since the leading session began, so that the next one hears of what they undid.

        If its start cannot be placed, all the recent commits are listed.
        """
        recent = self.position.recent
        if lead_commits := self.lead_work.commits:
            # It may have begun with a commit that it then reverted, along with that commit's handover.
            oldest = recent.index(lead_commits[-1])
            for index in range(oldest + 1, len(recent)):
                if self._has_standing_handover(recent[index]):
                    return recent[:index]
        elif self.lead and not self.position.is_committed(self.lead):
            # The lead is a draft, so its session began after the last commit that had a handover.
            for index, commit in enumerate(recent):
                if handovers_updated_by(commit):
                    return recent[: index + 1]
        return recent

    def _has_standing_handover(self, commit: Commit) -> bool:
        """Return True if a commit added a handover that the notebook still has."""
        added = [change.path for change in commit.changes if change.status == "A"]
        return any(path in self.store.handover_log.file_paths for path in added)

    @cached_property
    def losses(self) -> list[Loss]:
        """List what the commits since the leading session began have deleted from the notebook."""
        deleting = []
        for commit in self.since_lead_began:
            deletes_a_file = any(change.status == "D" and in_notebook(change.path) for change in commit.changes)
            if deletes_a_file or commit.id in self.store.reverted:
                deleting.append(commit)
        return losses_to_report(self.store, self.position.reader, deleting)

    @cached_property
    def reverts(self) -> list[Revert]:
        """List the reverts among the recent commits, newest first."""
        return reverts_among(self.store, self.position.recent)

    @cached_property
    def dropped(self) -> list[Loss]:
        """List what a rebase or a reset dropped from this branch."""
        return dropped_from_branch(self.store, self.position) if self.is_live else []

    @cached_property
    def of_deleted_branches(self) -> list[Loss]:
        """List what went with deleted branches, besides what `dropped` has."""
        losses = lost_with_branches(self.store, self.position, self.now) if self.is_live else []
        if not losses:
            return []
        already_listed = {loss.commit.id for loss in self.dropped}
        return [loss for loss in losses if loss.commit.id not in already_listed]

    @cached_property
    def untracked(self) -> list[str]:
        """List the paths of the complete handovers and notes that git does not track."""
        return untracked_records(self.store, self.position) if self.is_live else []

    @cached_property
    def uncovered(self) -> list[Commit]:
        """List the recent commits that need a handover, and have none at or after them."""
        return recently_uncovered(self.store.config, self.position)

    @cached_property
    def uncovered_whatever_policy(self) -> list[Commit]:
        """List the commits that would be uncovered if the gate were on.

        An agent is reminded of its work whether or not anything is refused.
        """
        commits = recently_uncovered(self.store.config._replace(policy="commit"), self.position)
        return self.position.of_this_notebooks_authors(commits)

    @cached_property
    def corpus(self) -> Corpus:
        """Return the records of all places, for ranking. Only a briefing with a task may use the search model."""
        if self.is_for_a_hook:
            return Corpus(self.store, most_to_index=MOST_READ_IN_A_HOOK)
        if not self.task:
            return Corpus(self.store)
        from gitnotebook.recall.settings import ModelSettings

        return Corpus(self.store, ModelSettings(warn=self.notices.append), self.position.tip)

    @property
    def elsewhere(self) -> Elsewhere:
        return self.corpus.elsewhere

    @cached_property
    def claims(self) -> Claims:
        return Claims(self.elsewhere, self.agent_session)

    @cached_property
    def neighbours(self) -> "list[Neighbour]":
        """List the other worktrees that are active, wait for something or have unrecorded work."""
        if not self.elsewhere.siblings:
            return []
        from gitnotebook.places.neighbours import neighbours

        return neighbours(self.elsewhere, self.now)

    @cached_property
    def uncommitted(self) -> list[Status]:
        """List the changed and untracked files outside the notebook."""
        changed = [entry for entry in status(self.repository) if not in_notebook(entry.path)] if self.is_live else []
        return [entry for entry in changed if not self._holds_only_worktrees(entry)]

    def _holds_only_worktrees(self, entry: Status) -> bool:
        """Return True for an untracked folder that holds nothing but other worktrees.

        Some hosts make their worktrees inside the checkout, where git lists them as untracked.
        """
        if not entry.is_untracked or not entry.path.endswith("/"):
            return False
        roots = {sibling.root for sibling in self.position.siblings}
        if not any(is_inside(root, self.repository.path(entry.path)) for root in roots):
            return False
        within = status(self.repository, "all", under=entry.path)
        return all(self.repository.path(inner.path.rstrip("/")) in roots for inner in within)

    @cached_property
    def _drafted_runs(self) -> list[Run]:
        """List the runs that the drafts record."""
        runs: list[Run] = []
        for draft in self.drafts:
            runs += draft.runs
        return runs

    @cached_property
    def own_runs(self) -> list[Run]:
        """List the runs of the drafts and of the leading session."""
        runs = list(self._drafted_runs)
        if self.lead_session:
            for file in self.lead_session.files:
                runs += file.runs
        return runs

    @cached_property
    def verification(self) -> dict[str, Verdict]:
        """Map the leading session's files, the uncommitted ones and those of a draft's runs to how they were tested."""
        paths = [*self.lead_work.files, *(entry.path for entry in self.uncommitted)]
        for run in self._drafted_runs:
            paths += run.files
        return verdicts(self.store, paths, self.position.files_at)

    @cached_property
    def failures(self) -> list[Failure]:
        """List the failed runs that nothing has made up for, each with its files that have changed since."""
        return [*self.elsewhere.private_failures, *standing_failures(self.store, self.position.files_at)]

    @cached_property
    def restarted_at(self) -> float | None:
        """Return when the machine or sandbox restarted, or None if there is no restart to report."""
        return restarted_at(self.store.local) if self.is_live else None

    @cached_property
    def services(self) -> list[service_files.ServiceStatus]:
        return service_files.statuses(self.store) if self.is_live else []

    @cached_property
    def staleness(self) -> Staleness:
        return Staleness(self.store, self.position.files_at)

    @cached_property
    def drafts(self) -> list[Handover]:
        return drafts(self.store, self.position) if self.is_live else []

    @cached_property
    def vanished(self) -> list[Vanished]:
        """List the uncommitted handovers and notes whose files are gone."""
        return vanished(self.store, self.position) if self.is_live else []

    @cached_property
    def unmerged(self) -> list[Unmerged]:
        return unmerged_work(self.store, self.position, self.now) if self.is_live else []

    @property
    def branches_not_read(self) -> int:
        """Count the branches beyond the limit on how many are searched for unmerged work."""
        return branches_not_read(self.position) if self.is_live and self.store.kind.is_per_branch else 0

    @cached_property
    def waiting_unmerged(self) -> list[Unmerged]:
        """List the unmerged work on the branches that no other worktree is at work on."""
        taken = {neighbour.sibling.branch for neighbour in self.neighbours}
        return [work for work in self.unmerged if work.branch.local_name not in taken]

    @property
    def ranking_text(self) -> str:
        """Return the text by which records are ranked: the task, or else the first few next steps."""
        return self.task or "\n\n".join(self.next_steps[:_STEPS_TO_RANK_BY])

    @cached_property
    def matches(self) -> list[Match]:
        """List the records by their nearness to the task, or else to the next steps."""
        return recall(self.corpus, Situation(task=self.task) if self.task else Situation(plan=self.ranking_text))

    @cached_property
    def near_keys(self) -> list[str]:
        """List the keys of the few records that are near enough to be chosen before newer ones."""
        return [match.key for match in self.matches if match.is_near][:_MOST_NEAR] if self.ranking_text else []

    @cached_property
    def keys_matching_paths(self) -> list[str]:
        """List the keys of the records whose paths cover a file that matters now.

        Those are the files that were changed lately, those that the task names, and the briefing's folder.
        """
        named = []
        for word in self.task.split():
            has_extension = os.path.splitext(word)[1]
            if "/" in word or has_extension:
                named.append(word.strip("`'\",.:;()"))
        paths = [*self._paths_in_play(), *named]
        if self.folder:
            paths += [self.folder, self.folder + "/"]
        return keys_declaring(self.corpus, paths)

    def _paths_in_play(self) -> list[str]:
        """List the uncommitted files, and those that this side branch, or else the leading session, has changed."""
        committed = list(self.lead_work.files) if self.position.on_default else self.position.changed_paths()
        paths = [*(entry.path for entry in self.uncommitted), *committed]
        return [path for path in paths if not self.folder or path.startswith(self.folder + "/")][:_MOST_PATHS_IN_PLAY]
