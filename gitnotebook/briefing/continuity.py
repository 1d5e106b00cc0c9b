"""Write the parts of the briefing that come from the agent hooks' local records, and from the project's skills."""

import shlex
from typing import Any

from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import Line, Omission, Part, labelled, quoted
from gitnotebook.briefing.unrecorded import Unrecorded, unrecorded
from gitnotebook.local.agent_sessions import AgentSession, agent_sessions
from gitnotebook.model.handover import short_id
from gitnotebook.model.ids import digest
from gitnotebook.store.skills import Skill, find_skills
from gitnotebook.text import ago, clip, count


def checkpoint(facts: Facts) -> Part:
    saved = facts.checkpoint or {}
    lines = [Line(labelled(f"The user's last request: {saved['request']}"), limit=700)] if saved.get("request") else []
    if saved.get("files"):
        lines.append(Line(labelled(f"Uncommitted then: {', '.join(saved['files'])}"), limit=300))
    more = Omission("draft line", f"git quaderno show {shlex.quote(short_id(saved.get('draft', '')))}")
    # A draft that leads is told in full under HANDOVER.
    if saved.get("draft") and not (facts.lead and facts.lead.id == saved["draft"]):
        lines += (Line(labelled(f"In your draft: {text}"), more, rank=1, limit=300) for text in saved["draft_lines"])
    return Part("THIS SESSION, BEFORE THE COMPACTION", lines, 1300, priority=2, is_essential=True)


def _is_this_session(facts: Facts, session: AgentSession) -> bool:
    started = session.get("started") or {}
    if facts.agent_session:
        return session.folder.endswith(digest(facts.agent_session, 10))
    if facts.identity.session:
        return session.folder.endswith(facts.identity.session)
    return bool(facts.identity.agent) and started.get("host") == facts.identity.agent and not session.get("ended")


def left_unrecorded(facts: Facts) -> list[Line]:
    """Tell of the last other session, if it changed something that still no handover tells of."""
    sessions = agent_sessions(facts.repository.git_dir) if facts.is_live else []
    own_start = max((session.time_of("started") for session in sessions if _is_this_session(facts, session)), default=0)
    newest = facts.store.ledger.newest_where(lambda file: file.has_next_steps) if sessions else []
    for session in (session for session in sessions if not _is_this_session(facts, session)):
        saved, started = session.get("checkpoint") or {}, session.get("started") or {}
        work = unrecorded(
            facts.store, newest, facts.uncommitted, facts.unexplained, session.time_of("started"), own_start
        )
        files = work.files if started else [path for path in work.files if path in saved.get("files", ())]
        if files or (started and work.commits):
            return [_unrecorded_line(facts, session, started, saved, work._replace(files=files))]
    return []


def _unrecorded_line(
    facts: Facts, session: AgentSession, started: dict[str, Any], saved: dict[str, Any], work: Unrecorded
) -> Line:
    from gitnotebook.transcripts.last_request import last_request

    who = f"A {started['host']} session" if started else "A session"
    how = "ended" if session.get("ended") else "died, or is still running,"
    what = []
    if work.files:
        what.append(clip(", ".join(work.files), 200))
    if work.commits:
        what.append(count(len(work.commits), "commit"))
    when = ago(facts.now - session.time_of("."))
    text = f"{who} {how} with unrecorded work (last heard from {when}): {' and '.join(what)}."
    if request := session.get("request") or last_request(started.get("transcript", "")) or saved.get("request"):
        text += f" Its user's last request: {request}"
    return Line(labelled(text), limit=650)


def _task_scores(found: list[Skill], task: str) -> dict[str, float]:
    from gitnotebook.search.documents import Document
    from gitnotebook.search.ranking import rank
    from gitnotebook.search.word_table import WordTable

    table = WordTable.holding(Document("skill", skill.name, "", skill.name, skill.description, 0) for skill in found)
    return {hit.document.id: hit.score for hit in rank([table], task)}


def skills(facts: Facts) -> Part:
    found = find_skills(facts.store, facts.position.reader, facts.position.files_at)
    scores = _task_scores(found, facts.task) if found and facts.task else {}
    always = facts.store.config.always_skills
    lines = []
    for skill in sorted(found, key=lambda skill: (skill.name not in always, -scores.get(skill.name, 0))):
        command = f"git quaderno show {shlex.quote('skill:' + skill.name)}"
        listed = labelled(f"- {skill.name} ({skill.path}): {skill.description}")
        lines.append(Line(listed, Omission("skill"), rank=0 if skill.name in always else 1, limit=300))
        if skill.name in always:
            paragraphs = filter(str.strip, skill.text.split("\n\n"))
            lines += (Line(quoted(text), Omission("skill passage", command), rank=2, limit=800) for text in paragraphs)
    return Part("SKILLS (git quaderno show skill:NAME)", lines, 700, priority=13)
