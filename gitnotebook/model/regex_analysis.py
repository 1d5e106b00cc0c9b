"""What can be told of a regular expression from its structure, which only the `re` module's own parser exposes."""

import re
import threading
import time
from collections.abc import Iterator
from itertools import islice
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from gitnotebook.model.regexes import TimeLimit, TooSlowError

_CANDIDATES = "a0 _-/.A\n,=\"'"
_ATTACK_LENGTH = 300
_MOST_ATTACKS = 40
_LONGEST_SAMPLE = 1000
_WHOLE_TRIAL = 2.0


def required_text(pattern: str) -> str:
    """Text that every match holds; empty if none is certain. Looking for it is far cheaper than compiling."""
    tree = _parser.parse(pattern)
    runs = [""]
    for operator, value in () if tree.state.flags & re.IGNORECASE else tree:
        if operator.name == "LITERAL":
            runs[-1] += chr(value)
        else:
            runs.append("")
    return max(runs, key=len)


def _children(operator: Any, value: Any) -> list[Any]:
    match operator.name:
        case "BRANCH":
            return list(value[1])
        case "SUBPATTERN" | "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            return [value[-1]]
        case "ATOMIC_GROUP":
            return [value]
    return []


def _samples(tree: Any) -> list[str]:
    """A few short texts that a part of a pattern matches."""
    texts = [""]
    for operator, value in tree:
        options = [text for child in _children(operator, value) for text in _samples(child)]
        if operator.name == "LITERAL":
            options = [chr(value)]
        elif operator.name in ("IN", "ANY", "NOT_LITERAL"):
            one = _compiler.compile(_parser.SubPattern(tree.state, [(operator, value)]))
            members = (
                part for kind, part in (value if operator.name == "IN" else ()) if kind.name in ("LITERAL", "RANGE")
            )
            own = [chr(part if isinstance(part, int) else part[0]) for part in members]
            options = list(filter(one.match, [*own[:1], *_CANDIDATES]))[:1]
        elif "REPEAT" in operator.name:
            options = [text * max(min(value[0], 20), 1) for text in options] + [""] * (value[0] == 0)
        texts = [text + option for text in texts for option in options or [""]][:6]
        texts = [text[:_LONGEST_SAMPLE] for text in texts]
    return texts


def _attacks(tree: Any, before: str = "") -> Iterator[str]:
    """For each repetition: what leads up to it, its body many times over, and then something that cannot match."""
    lead = before
    for position, (operator, value) in enumerate(tree):
        for child in _children(operator, value):
            if "REPEAT" in operator.name and value[1] > 8:
                bodies = list(filter(None, _samples(child)))
                for body in dict.fromkeys([*bodies, "".join(bodies)] if bodies else ()):
                    yield from (lead + body * max(_ATTACK_LENGTH // len(body), 40) + end for end in ("\0", "\n\0"))
            yield from _attacks(child, lead)
        lead += _samples(tree[position : position + 1])[0]


def is_catastrophic(pattern: str) -> bool:
    """Tried, not guessed, as nested repetition is often harmless. It can miss one, so matching is timed too."""
    if threading.current_thread() is not threading.main_thread():
        return False  # nothing could interrupt the trial
    compiled = re.compile(pattern)
    deadline = time.process_time() + _WHOLE_TRIAL
    try:
        for attack in islice(_attacks(_parser.parse(pattern)), _MOST_ATTACKS):
            if time.process_time() > deadline:
                break
            with TimeLimit(0.5):
                compiled.search(attack)
    except TooSlowError:
        return True
    return False
