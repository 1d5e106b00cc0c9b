"""Choosing the handover whose next steps a session should follow."""

from collections.abc import Iterable, Iterator
from itertools import islice

from gitnotebook.history.position import Position
from gitnotebook.notebook.handover import Handover, Outline
from gitnotebook.notebook.sessions import Identity
from gitnotebook.notebook.store import Store


def find_lead(store: Store, position: Position, identity: Identity, now: float) -> Handover | None:
    ledger, session = store.ledger, identity.session

    def eligible(outlines: Iterable[Outline]) -> Iterator[Outline]:
        return (file for file in outlines if file.has_next_steps and not file.is_from_the_future(now))

    def by_preference() -> Iterator[Outline]:
        on_branch = list(eligible(_added_here(store, position)))
        yield from (file for file in on_branch if session and file.session == session)
        yield from on_branch
        if session:
            yield from (file for file in eligible(ledger.newest_first(session)) if file.session == session)
        # A handover written by hand may name no author, and must not lose the lead to an older one for that.
        authors = ("", identity.author)
        yield from (file for file in eligible(ledger.newest_first(*authors)) if file.author in authors)
        yield from eligible(ledger.newest_first())

    return next(iter(ledger.fetch(islice(by_preference(), 1))), None)


def _added_here(store: Store, position: Position) -> Iterable[Outline]:
    """Newest first."""
    if position.on_default:
        return ()
    if not position.default_tips:
        return filter(position.added_here, store.ledger.newest_first(position.branch))
    return reversed(store.ledger.outlines_at(set(store.ledger.files) - position.default_files))
