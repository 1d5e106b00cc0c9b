"""The gate's two questions: does this commit need a handover update, and does it have one?"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from gitnotebook.notebook.config import Config
from gitnotebook.notebook.layout import in_notebook

_REPLAYED = re.compile(r"\A\s*(?:fixup|squash|amend)! |^This reverts commit [0-9a-f]{7,}", re.MULTILINE)


def gated_paths(config: Config, paths: Iterable[str]) -> list[str]:
    return [
        path
        for path in paths
        if not in_notebook(path) and (not config.paths or config.paths.match(path)) and not config.exempt.match(path)
    ]


def is_exempt_author(config: Config, *names: str) -> bool:
    # Only * and ? are wildcards: the brackets in `dependabot[bot]` are part of the name.
    patterns = [pattern.casefold().replace("[", "[[]") for pattern in config.exempt_authors]
    return any(fnmatchcase(name.casefold(), pattern) for name in names if name for pattern in patterns)


def is_revert_or_fixup(message: str) -> bool:
    return _REPLAYED.search(message) is not None


def gates_commits(config: Config, agent: str) -> bool:
    return config.policy == "commit" and (config.applies_to == "all" or bool(agent))
