"""Gather what needs the person who directs the agents. Every line comes from the functions that `boot` uses."""

from typing import NamedTuple

from gitnotebook.briefing import opening, recent_work
from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import Line
from gitnotebook.places.neighbours import Neighbour


class Needs(NamedTuple):
    """Blocked items and disagreements need someone too, and come from the state."""

    warnings: list[str]
    lost: list[str]
    stranded: list[Neighbour]
    unrecorded: list[str]
    # So many more commits are in no handover.
    unlisted: int


def _texts(lines: list[Line]) -> list[str]:
    return [line.text for line in lines]


def needs(facts: Facts) -> Needs:
    unrecorded = recent_work.not_in_any_handover(facts)
    return Needs(
        warnings=list(opening.warning_texts(facts)),
        lost=_texts(list(recent_work.lost(facts).lines)),
        stranded=[neighbour for neighbour in facts.neighbours if neighbour.has_died],
        unrecorded=_texts(list(unrecorded.lines)),
        unlisted=sum(number for _, number in unrecorded.unlisted),
    )
