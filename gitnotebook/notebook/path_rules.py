"""Matching a path against translated patterns. The agent hook loads this, so keep its imports light."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Text that every matching path holds, the regular expression, and whether a match includes or excludes.
Rule = tuple[str, str, bool]


def rules_match(rules: "Sequence[Rule]", path: str) -> bool:
    for literal, regex, includes in reversed(rules):
        # Compiling costs far more than this test, and most patterns are about other files.
        if literal in path and re.search(regex, path):
            return includes
    return False
