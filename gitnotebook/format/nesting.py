"""Limit how deep the values from TOML or JSON may nest."""

from collections.abc import Iterable

from gitnotebook.errors import UnreadableError
from gitnotebook.model.layout import MAX_NESTING


def too_deep(path: str, line: int = 1) -> UnreadableError:
    problem = f"the values are nested more than {MAX_NESTING} levels deep"
    return UnreadableError(path, line, "too-deep", problem, "Flatten them.")


def _members(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def check_nesting(path: str, value: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [inner for each in level for inner in _members(each)]
    if any(isinstance(each, dict | list) for each in level):
        raise too_deep(path)
