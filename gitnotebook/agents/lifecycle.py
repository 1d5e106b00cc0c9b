"""What the hooks do at a session's start, around a compaction, and at its stop."""

import shlex

from gitnotebook.agents.lesson_list import news_from
from gitnotebook.agents.lessons import known_news
from gitnotebook.agents.preparing import MOST_READ_IN_A_HOOK, prepare_if_worthwhile
from gitnotebook.briefing.compose import deliver
from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import DEFAULT_BUDGET, labelled
from gitnotebook.briefing.unrecorded import unrecorded
from gitnotebook.briefing.users_words import requests_of, unrecorded_rules
from gitnotebook.credentials import masked
from gitnotebook.errors import UpgradeNeededError
from gitnotebook.gate.rule import gated_paths
from gitnotebook.gate.wiring import is_wired
from gitnotebook.git.repository import Repository
from gitnotebook.hosts.common.hook_events import Answer, HookEvent
from gitnotebook.hosts.common.host import Host
from gitnotebook.local.agent_sessions import AgentSession
from gitnotebook.model.handover import Handover
from gitnotebook.model.ids import digest
from gitnotebook.text import clip, count
from gitnotebook.transcripts.last_request import last_request


def _facts(root: str, host: Host, event: HookEvent, task: str = "") -> Facts:
    facts = Facts(Repository(root), task=task, session=event.session)
    facts.agent_session = event.session
    facts.may_use_model = False
    facts.most_indexed = MOST_READ_IN_A_HOOK
    # The handovers that this session writes from its shell carry the id only if the host tells the shell.
    if not host.shell_knows_session and not any(map(facts.identity.owns, facts.store.ledger.newest_first())):
        facts.identity = facts.identity._replace(session="")
        facts.session_began = AgentSession.named(facts.repository.git_dir, event.session).time_of("started")
    return facts


def brief(root: str, host: Host, event: HookEvent, session: AgentSession, after_compaction: bool) -> Answer:
    """Answer with the briefing. After a compaction it includes what the session was doing before."""
    try:
        if after_compaction and not session.get("checkpoint"):
            save_checkpoint(root, host, event, session)
        checkpoint = session.get("checkpoint") if after_compaction else None
        requests = (requests_of(session) or checkpoint.get("requests", [])) if checkpoint else []
        facts = _facts(root, host, event, task="\n\n".join(requests))
    except UpgradeNeededError as error:
        return Answer("context", labelled(f"quaderno: {error.problem}"))
    if checkpoint:
        facts.checkpoint = {**checkpoint, "requests": requests, "rules": unrecorded_rules(facts.store, session)}
    if event.kind == "start":
        facts.service_news = _resume_services(facts)
    is_new_session = event.kind == "start" and not after_compaction
    if is_new_session and not facts.store.apart and not is_wired(facts.repository, "commit-msg"):
        from gitnotebook.install.fresh_clone import wire_fresh_clone

        wire_fresh_clone(facts.repository)
    briefing = deliver(facts, DEFAULT_BUDGET).text
    session.put(known_news(event.subagent), [lesson["key"] for lesson in news_from(facts.elsewhere)])
    if is_new_session:
        prepare_if_worthwhile(facts.store)
    return Answer("context", briefing)


def _resume_services(facts: Facts) -> list[str]:
    """Start the orphaned services that ask for it, and return a line of news about each."""
    automatic = [service for service in facts.store.config.services if service.resume == "auto"]
    if not automatic:
        return []
    from gitnotebook.services.control import start

    try:
        outcomes = start(facts.store, automatic, only_orphans=True)
    except OSError as error:
        return [f"The services could not be resumed: {error.strerror}."]
    news = {
        "started": "Service {} was an orphan, and has been started again.",
        "died": "Service {} was an orphan, and died at once when started again.",
        "unapproved": "Service {} was not started again, because its command is not approved. "
        "Ask the user to run: git quaderno trust",
    }
    return [news[outcome.result].format(outcome.name) for outcome in outcomes]


def save_checkpoint(root: str, host: Host, event: HookEvent, session: AgentSession) -> None:
    """Note what the session is doing, so that the briefing after a compaction can tell it."""
    facts = _facts(root, host, event)
    draft = next((file for file in reversed(facts.drafts) if facts.identity.owns(file.card)), None)
    earlier = session.get("checkpoint") or {}
    # The transcript stands in where the host's hook for prompts is not set up.
    in_transcript = "" if requests_of(session) else last_request(event.transcript)
    checkpoint = {
        "time": facts.now,
        "requests": [in_transcript] if in_transcript else earlier.get("requests", []),
        "files": [masked(entry.path) for entry in facts.uncommitted[:200]],
        "draft": draft.id if draft else "",
        "draft_lines": _draft_lines(draft) if draft else [],
    }
    session.put("checkpoint", checkpoint)


def _draft_lines(draft: Handover) -> list[str]:
    texts = [draft.summary, *(f"{entry.section}: {entry.with_details}" for entry in draft.entries)]
    return [clip(masked(text), 600) for text in texts if text][:40]


def remind(root: str, host: Host, event: HookEvent, session: AgentSession) -> Answer | None:
    """Ask for a handover once for each stretch of unrecorded work, and once for each rule that the user has stated.

    It never asks for a field note, which would only breed filler.
    """
    facts = _facts(root, host, event)
    lines = [*_about_unrecorded_work(facts, event, session), *_about_unrecorded_rules(facts, session)]
    if not lines:
        return None
    return Answer("remind", "\n".join([f"quaderno: {lines[0]}", *lines[1:], "This reminder comes once."]))


def _about_unrecorded_work(facts: Facts, event: HookEvent, session: AgentSession) -> list[str]:
    own = ("", facts.identity.session, digest(event.session, 10))
    newest = facts.store.ledger.newest_where(lambda file: file.has_next_steps and file.session in own)
    work = unrecorded(facts.store, newest, facts.uncommitted, facts.unexplained, session.time_of("started"))
    files = gated_paths(facts.store.config, work.files)
    untold = []
    if files:
        untold.append(f"changes to {clip(', '.join(files), 300)}")
    if work.commits:
        untold.append(count(len(work.commits), "commit"))
    if not untold or not session.first_time("reminded", "".join(file.id for file in newest)):
        return []
    return [
        labelled(f"no handover tells of this session's {' and '.join(untold)}, so the next session would not know."),
        "This records it, and commits nothing:",
        "git quaderno handover --summary '<what happened>' --next '<the next step>'",
    ]


def _about_unrecorded_rules(facts: Facts, session: AgentSession) -> list[str]:
    rules = [rule for rule in unrecorded_rules(facts.store, session) if session.first_time("reminded", rule)]
    if not rules:
        return []
    return [
        "The user said what follows, and no record has it. If it is meant to outlast this task, the command keeps it,",
        "and commits nothing:",
        *(labelled(f"git quaderno handover --constraint {shlex.quote(rule)} --by user") for rule in rules),
    ]
