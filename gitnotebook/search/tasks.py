"""Find the records that bear on a task. A wrong one does more harm than none, so a weak match is no match.

The method and its figures are in docs/search.md.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from gitnotebook.search.documents import Document
from gitnotebook.search.ranking import (
    KEYWORDS_BESIDE_MEANING,
    Hit,
    Place,
    best_documents,
    look_for,
    newest_documents,
    rarity_among,
)
from gitnotebook.search.terms import Wanted, terms_of, wanted_in
from gitnotebook.search.word_table import WordTable

if TYPE_CHECKING:
    from gitnotebook.search.meaning import Meaning

_COMMON, _PART = 0.7, 0.5
# A task is weighed as if it had this many more rare words, so that one shared word of two is little evidence.
_UNSEEN_WORDS = 3
_SURE_BY_KEYWORDS = 0.735
_SURE_BY_MEANING = 0.35
# The more records there are, the likelier one is to share some words by chance. The cut-off was set at this many.
_USUAL_SIZE, _GROWTH = 250, 0.08
# With the model, keywords must do this much better than their own cut-off to bring a record in by themselves.
_DESPITE_MEANING = 1.25
_NEAR_THE_BEST = 0.75
_MOST_CHAT_WORDS = 3
# A task of a few words can share little, so a record gets this much more if its title names what the task is about.
_FOR_ITS_SUBJECT, _MOST_WORDS_ROUND_A_SUBJECT = 0.25, 4
_MOST_SENTENCES = 40
_LONGEST_TASK = 8000
_POOL = 50
# Any two failures share some words, so a match must be surer than for a task, unless the record quotes the error.
_SURE_OF_A_FAILURE, _SURE_IF_QUOTED = 1.3, 0.7
_WORDS_IN_A_QUOTE = 4


def is_small_talk(text: str) -> bool:
    """Tell whether a prompt only steers the conversation, as "yes", "go on" and "run the tests and commit" do."""
    wanted = wanted_in(text[:_LONGEST_TASK])
    return len(wanted) <= _MOST_CHAT_WORDS and all(word.is_common or len(word.forms[0]) < 2 for word in wanted)


def _both_ends(task: str) -> str:
    return task if len(task) <= _LONGEST_TASK else f"{task[: _LONGEST_TASK // 2]}\n{task[-_LONGEST_TASK // 2 :]}"


def _evidence(tables: Sequence[WordTable], task: str) -> tuple[dict[Place, float], set[Place]]:
    """Weigh the words that each record shares with the task, or with the one sentence of it that suits it best.

    A long task shares more words with anything, so the sum is divided by the root of the weight of all its words.
    The set has the record that each sentence suits best.
    """
    wanted = {word.forms[0]: word for word in wanted_in(task)}
    found = {term: look_for(tables, word) for term, word in wanted.items()}
    rarest = rarity_among(tables, 1)

    def weight_of(word: Wanted) -> float:
        weight = _COMMON if word.is_common else 1
        # Otherwise one long name would count as several words.
        return weight * (_PART if word.is_part else 1) / rarest

    evidence: dict[Place, float] = {}
    leaders: set[Place] = set()
    for part in dict.fromkeys([task, *re.split(r"(?<=[.!?])\s+|\n\n", task)[:_MOST_SENTENCES]]):
        terms = [word.forms[0] for word in wanted_in(part) if word.forms[0] in wanted]
        scale = math.sqrt(sum(weight_of(wanted[term]) * found[term].rarity for term in terms) + _UNSEEN_WORDS)
        sums: dict[Place, float] = {}
        for term in terms:
            weight = weight_of(wanted[term]) / scale
            for place, strength in found[term].strengths.items():
                sums[place] = sums.get(place, 0) + weight * strength
        evidence |= {place: total for place, total in sums.items() if total > evidence.get(place, 0)}
        best = max(sums.values(), default=0)
        leaders.update(place for place, total in sums.items() if total == best and part != task)
    return evidence, leaders


def _only_subject(task: str) -> set[str]:
    """Return the terms for the one uncommon word of a short task, as `xdist` is in "debug xdist"."""
    wanted = wanted_in(task)
    subjects = [word for word in wanted if not (word.is_common or word.synonyms)]
    return set(subjects[0].forms) if len(subjects) == 1 and len(wanted) <= _MOST_WORDS_ROUND_A_SUBJECT else set()


def candidates_for(
    task: str, tables: Sequence[WordTable], meaning: "Meaning | None" = None, keep: Callable[[Document], bool] = bool
) -> list[Hit]:
    """List the records that have anything to do with a task, best first. A score of 1 or more is a sure match."""
    task = _both_ends(task)
    evidence, leaders = _evidence(tables, task)
    pool = best_documents(tables, evidence, keep, _POOL)
    likeness: dict[Place, float] = {}
    if meaning:
        pool |= newest_documents(tables, keep)
        embedded = {place: document for place, document in pool.items() if meaning.can_judge(document)}
        likeness = dict(zip(embedded, meaning.likeness(task, list(embedded.values())), strict=True))
    enough = _SURE_BY_KEYWORDS * math.pow(max(sum(map(len, tables)), 1) / _USUAL_SIZE, _GROWTH)

    subject = _only_subject(task)

    def score(place: Place) -> float:
        shared = evidence.get(place, 0)
        if subject and shared and subject.intersection(terms_of(pool[place].title, "")[0].split()):
            shared += _FOR_ITS_SUBJECT
        if place not in likeness:
            return shared / enough
        by_meaning = (likeness[place] + KEYWORDS_BESIDE_MEANING * shared) / _SURE_BY_MEANING
        return max(by_meaning, min(shared / enough / _DESPITE_MEANING, 1))

    hits = (Hit(document, round(score(place), 4), place in leaders) for place, document in pool.items())
    return sorted(hits, key=lambda hit: (-hit.score, -hit.document.time, hit.document.id))[:_POOL]


def bearing_on(
    task: str,
    tables: Sequence[WordTable],
    meaning: "Meaning | None" = None,
    keep: Callable[[Document], bool] = bool,
) -> list[Hit]:
    """List the sure matches, best first.

    One that is far behind the best is likely to be chance, unless it answers another of the task's sentences.
    """
    hits = candidates_for(task, tables, meaning, keep) if task.strip() else []
    sure = (hit for hit in hits if hit.score >= 1)
    return [hit for hit in sure if hit.leads_a_sentence or hit.score >= _NEAR_THE_BEST * hits[0].score]


def _runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[^\W\d]\w*", text.casefold())
    return {tuple(words[at : at + _WORDS_IN_A_QUOTE]) for at in range(len(words) - _WORDS_IN_A_QUOTE + 1)}


def explaining(error: str, tables: Sequence[WordTable]) -> list[Hit]:
    """List the records that surely tell of an error, starting with those that quote it."""
    quotable = {run for line in error.split("\n") for run in _runs_of_words(line)}
    hits = [hit for hit in candidates_for(error, tables) if hit.score >= _SURE_IF_QUOTED]
    near = [hit for hit in hits if hit.score >= _NEAR_THE_BEST * hits[0].score]
    quoting = [hit for hit in near if not quotable.isdisjoint(_runs_of_words(hit.document.text))]
    return quoting or [hit for hit in near if hit.score >= _SURE_OF_A_FAILURE]
