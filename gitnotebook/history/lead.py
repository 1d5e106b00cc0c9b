"""Choosing the handover whose next steps a session should follow."""

from itertools import dropwhile

from gitnotebook.history.position import Position
from gitnotebook.notebook.handover import Handover, Outline
from gitnotebook.notebook.sessions import Identity
from gitnotebook.notebook.store import Store


def find_lead(store: Store, position: Position, identity: Identity, now: float) -> Handover | None:
    eligible = [file for file in reversed(store.ledger.outlines) if file.has_next_steps]

    def this_session(file: Outline) -> bool:
        return file.session == identity.session

    def this_author(file: Outline) -> bool:
        # A handover written by hand may name no author, and must not lose the lead to an older one for that.
        return file.author in ("", identity.author)

    eligible = list(dropwhile(lambda file: file.is_from_the_future(now), eligible))
    on_branch = [] if position.on_default else list(filter(position.added_here, eligible))
    preferences = [this_session] * bool(identity.session) + [this_author] * (not on_branch)
    pool = on_branch or eligible
    chosen = next((file for prefers in preferences for file in filter(prefers, pool)), pool[0] if pool else None)
    return next(iter(store.ledger.fetch([chosen] if chosen else [])), None)
