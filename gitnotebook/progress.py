"""How far a long job has come. The jobs only report it, and the command line decides whether to show it."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

_Step = TypeVar("_Step")

# Each is called with what is being done, the number of steps that are done, and the number of them all.
listeners: list[Callable[[str, int, int], None]] = []


def tracked(doing: str, steps: Collection[_Step]) -> Iterator[_Step]:
    """Yield the steps of a job, and tell the listeners of each. They hear of its end however that comes."""
    try:
        for done, step in enumerate(steps):
            for listener in listeners:
                listener(doing, done, len(steps))
            yield step
    finally:
        for listener in listeners:
            listener(doing, len(steps), len(steps))
