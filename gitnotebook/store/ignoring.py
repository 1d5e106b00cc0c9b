"""Find out whether the user has told git to leave the notebook alone."""

from collections.abc import Sequence

from gitnotebook.git.index import ignore_rules
from gitnotebook.git.repository import Repository
from gitnotebook.model.layout import CONFIG, FOLDER, HANDOVERS, MANUAL, in_notebook

IGNORED_FIX = "To share the notebook, take that rule out and run: git add :/.quaderno"


def ignoring_notebook(repository: Repository, paths: Sequence[str]) -> str:
    """Return the ignore rule that holds for one of the paths, if it is meant for the notebook or takes all of it.

    A project's `notes/` or `*.md` is neither.
    """
    ours = list(filter(in_notebook, paths))
    rules = ignore_rules(repository, [CONFIG, MANUAL, *ours]) if ours else {}
    of_it_all = rules.get(CONFIG) if rules.get(CONFIG) == rules.get(MANUAL) else None
    for rule in filter(None, map(rules.get, ours)):
        if rule == of_it_all or rule.startswith(FOLDER) or "quaderno" in rule.split(":", 2)[2]:
            return rule
    return ""


def ignoring_handovers(repository: Repository) -> str:
    """Return the rule that would keep the next handover from being staged."""
    return ignoring_notebook(repository, [f"{HANDOVERS}/next.md"])
