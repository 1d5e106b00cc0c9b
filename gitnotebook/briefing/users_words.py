"""Give back what the user typed in a session, as the agent hooks kept it."""

from collections.abc import Iterator
from itertools import islice

from gitnotebook.briefing.fitting import Line, Rank, quoted
from gitnotebook.local.agent_sessions import PROMPTS, STATED_RULES, AgentSession
from gitnotebook.places.elsewhere import Elsewhere
from gitnotebook.store.store import Store

_MOST_COMPARED = 1000
_LONGEST_SHOWN = 1200


def requests_of(session: AgentSession) -> list[str]:
    """List the first request, and then the latest. If that is only "go on", the last task comes before it."""
    kept = session.get(PROMPTS) or []
    latest = kept[-1:] if not kept or kept[-1]["is_task"] else kept[-2:]
    return list(dict.fromkeys(each["text"] for each in (*kept[:1], *latest)))


def gave_a_task(session: AgentSession) -> bool:
    return any(each["is_task"] for each in session.get(PROMPTS) or [])


def unrecorded_rules(store: Store, session: AgentSession) -> list[str]:
    """List the rules that the user has stated, and that no constraint, decision, note or manual passage resembles."""
    stated = session.get(STATED_RULES) or []
    if not stated:
        return []
    from gitnotebook.search.likeness import is_said_by

    sections = (store.state.newest_first(section) for section in ("constraints", "decisions"))
    items = (item.text for section in sections for item in islice(section, _MOST_COMPARED))
    records = [*items, *(note.rule for note in store.notes.active), *store.manual]
    elsewhere = Elsewhere(store)
    records += (item.text for item in elsewhere.records.items[:_MOST_COMPARED])
    records += (found.note.rule for found in elsewhere.records.notes[:_MOST_COMPARED])
    records += (passage for place in elsewhere.apart for passage in elsewhere.manual(place))
    return [rule for rule in stated if not any(is_said_by(rule, record) for record in records)]


def request_lines(whose: str, requests: list[str], rules: list[str]) -> Iterator[Line]:
    """Yield the requests word for word, and then the unrecorded rules that were stated in between."""
    for number, request in enumerate(requests, start=1):
        which = {1: "first", len(requests): "last"}.get(number, "later")
        yield Line(quoted(f"{whose} {which} request: {request}"), rank=Rank.VITAL, limit=_LONGEST_SHOWN)
    shown = " ".join(" ".join(request.split())[:_LONGEST_SHOWN] for request in requests)
    for rule in (rule for rule in rules if rule not in shown):
        yield Line(quoted(f"{whose} rule, still unrecorded: {rule}"), rank=Rank.IMPORTANT, limit=500)
