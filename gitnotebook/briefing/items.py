"""Word the state's items for the briefing, and pick those that lead it."""

from itertools import islice

from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import Omission, labelled
from gitnotebook.model.item import Item
from gitnotebook.model.vocabulary import label_of
from gitnotebook.text import age, sentence

STATE_ITEM = Omission("item", "git quaderno state")
ITEM_LABELS = {
    "goals": "Goal",
    "pending": "Pending",
    "blocked": "Blocked",
    "decisions": "Decided",
    "constraints": "Constraint",
    "dependencies": "Depends on",
}
_MOST_LEADING = 5


def waited(facts: Facts, since: int) -> str:
    """Say how long an item has stood, once that is worth saying."""
    return f" ({age(facts.now - since)})" if facts.now - since >= 86400 else ""


def item_text(facts: Facts, item: Item) -> str:
    details = [f"{label_of(key)}: {value}" for key, value in item.details.items()]
    if item.paths:
        details.append(f"Paths: {', '.join(item.paths)}")
    *leading, last = item.text, *details
    since = waited(facts, item.since) if item.kind == "pending" else ""
    return labelled(" ".join([f"{ITEM_LABELS[item.kind]} [q:{item.id}]", *map(sentence, leading), last]) + since)


def bearing_items(facts: Facts) -> list[Item]:
    """List the items that bear on the task, or else on the next step, best first."""
    items = filter(None, facts.store.state.with_ids(facts.choices.items)) if facts.choices.items else ()
    return list(filter(facts.applies_here, items))


def leading_items(facts: Facts) -> list[Item]:
    """List the pending items that stand in for next steps when there are none: the task's first, then the newest."""
    if facts.next_steps:
        return []
    pending = islice(filter(facts.applies_here, facts.store.state.newest_first("pending")), _MOST_LEADING)
    bearing = (item for item in bearing_items(facts) if item.status == "pending")
    return list(dict.fromkeys([*bearing, *pending]))[:_MOST_LEADING]
