"""Choosing the handover whose next steps a session should follow."""

from collections.abc import Callable

from gitnotebook.history.position import Position
from gitnotebook.notebook.handover import Handover
from gitnotebook.notebook.sessions import Identity
from gitnotebook.notebook.store import Store


def find_lead(store: Store, position: Position, identity: Identity, now: float) -> Handover | None:
    eligible = [file for file in reversed(store.handovers) if file.next_steps and not file.is_from_the_future(now)]

    def this_session(file: Handover) -> bool:
        return bool(identity.session) and file.field("session") == identity.session

    def this_author(file: Handover) -> bool:
        # A handover written by hand may name no author, and must not lose the lead to an older one for that.
        return file.field("author") in ("", identity.author)

    on_branch = list(filter(position.added_here, eligible))
    preferences: list[Callable[[Handover], bool]] = [this_session] if on_branch else [this_session, this_author]
    pool = on_branch or eligible
    return next((file for prefers in preferences for file in pool if prefers(file)), pool[0] if pool else None)
