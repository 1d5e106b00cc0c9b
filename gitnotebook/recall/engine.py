"""Answer "which records apply now?" for every caller.

A corpus is every record that one checkout can recall. A trigger is a command, an error, a path or a piece of code
that brings one up. Every tool call loads this, so keep its imports light.
"""

from gitnotebook.recall.corpus import Corpus
from gitnotebook.recall.triggers import Match, Triggers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Situation:
    """What someone is about to do, or has just seen. A folder among the `paths` ends in a slash.

    A `plan` is used when nobody has given a task, and is matched with the notes and only the newest items and problems.
    `has_surely_failed` is False where the host reported no failure, so that only the `output` can show a failure.
    """

    def __init__(
        self,
        task: str | None = None,
        plan: str | None = None,
        command: str = "",
        paths: "Sequence[str]" = (),
        new_lines: str = "",
        output: str = "",
        has_surely_failed: bool = True,
    ) -> None:
        self.task = task
        self.plan = plan
        self.command = command
        self.paths = paths
        self.new_lines = new_lines
        self.output = output
        self.has_surely_failed = has_surely_failed


def recall(corpus: Corpus, situation: Situation) -> list[Match]:
    """Return the records that apply in a situation. A record has one match for each reason that it applies.

    The matches come in the order of the checks below, and best first within each. A task matches every record, nearest
    first, because only a reader can tell that a distant one does not apply.
    """
    matches: list[Match] = []
    if situation.command:
        matches += corpus.triggers.for_command(situation.command)
    if situation.output:
        matches += _for_output(corpus, situation)
    if situation.paths:
        matches += corpus.triggers.for_paths(situation.paths)
    if situation.new_lines:
        matches += corpus.triggers.for_new_lines(situation.new_lines)
    if situation.task is not None:
        from gitnotebook.recall.by_words import for_task

        matches += for_task(corpus, situation.task)
    if situation.plan is not None:
        matches += _for_plan(corpus, situation.plan)
    return matches


def keys_declaring(corpus: Corpus, paths: "Sequence[str]") -> list[str]:
    """Return the keys of the notes and outside rules whose declared paths cover some files.

    This is for `boot`, which words its own lines, and so need not wait for every trigger to be worked out.
    """
    from gitnotebook.recall.trigger_list import list_declared_paths

    triggers = Triggers({"triggers": list_declared_paths(corpus.elsewhere)})
    return [match.key for match in triggers.for_paths(paths)]


def _for_plan(corpus: Corpus, plan: str) -> list[Match]:
    """Match a plan. The result is cached, so that a warm `boot` loads none of the ranking code."""

    def rank() -> list[dict[str, object]]:
        from gitnotebook.recall.by_words import for_plan

        return [vars(match) for match in for_plan(corpus, plan)]

    cached = corpus.store.index.remember("matches of a plan", (plan, corpus.version), rank)
    return [Match(**fields) for fields in cached]


def _for_output(corpus: Corpus, situation: Situation) -> list[Match]:
    """Match a command's output by the notes' error triggers or, if none fires, by the words of its error lines."""
    if triggered := list(corpus.triggers.for_output(situation.output)):
        return triggered
    from gitnotebook.recall.error_lines import error_lines

    if lines := error_lines(situation.output, situation.has_surely_failed):
        from gitnotebook.recall.by_words import for_error

        return for_error(corpus, lines)
    return []


def first_per_record(matches: "Sequence[Match]") -> list[Match]:
    """Return only the first match of each record, in the same order."""
    best: dict[str, Match] = {}
    for match in matches:
        best.setdefault(match.key, match)
    return list(best.values())
