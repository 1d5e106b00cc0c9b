"""The limit on nesting, for values that TOML or JSON gave."""

from gitnotebook.errors import UnreadableError
from gitnotebook.model.layout import MAX_NESTING


def too_deep(path: str, line: int = 1) -> UnreadableError:
    problem = f"the values are nested more than {MAX_NESTING} levels deep"
    return UnreadableError(path, line, "too-deep", problem, "Flatten them.")


def check_nesting(path: str, value: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        groups = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [inner for group in groups for inner in group]
    if any(isinstance(each, dict | list) for each in level):
        raise too_deep(path)
