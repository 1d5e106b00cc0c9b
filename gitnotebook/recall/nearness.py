"""Rank records by how near they are to a task or an error, and pick the few that surely apply.

Scores are scaled so that 1 or more is a sure match, which is quoted in full. A near match scores less, but is still
worth a line. `recall/by_words.py` and `recall/past_sessions.py` call this. The method and its figures are in
docs/recall.md.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitnotebook.recall.ranking import (
    KEYWORDS_BESIDE_MEANING,
    Row,
    WordScores,
    newest_records,
    rarity_among,
    score_word,
)
from gitnotebook.recall.record import Record
from gitnotebook.recall.terms import is_english, query_words, terms_of
from gitnotebook.recall.word_table import Summary, WordTable

if TYPE_CHECKING:
    from gitnotebook.recall.meaning import Meaning

# In a small notebook every word is rare, so those that are common in any program's talk count for less.
_COMMON_WORD_WEIGHT = 0.7
# A task is weighed as if it had this many more rare words, so that one shared word of two is little evidence.
_UNSEEN_WORDS = 3
# A raw score is divided by one of these cut-offs, so that reaching it gives 1.
_SURE_BY_KEYWORDS = 0.735
_SURE_BY_MEANING = 0.35
# The more records there are, the likelier one is to share some words by chance. The cut-off was set at this many.
_USUAL_SIZE, _GROWTH = 250, 0.08
# With the model, keywords must do this much better than their own cut-off to be sure by themselves.
_DESPITE_MEANING = 1.25
# A record with this score is near.
_NEAR_BY_KEYWORDS = 0.3
# A sure match must also have this share of the best score.
_NEAR_THE_BEST = 0.75
# The model finds any two texts somewhat alike, so with it a near record needs a higher score.
_NEAR_BY_MEANING = 0.7
# Only this many of the nearest records can be sure.
_MOST_SURE = 10
# Past sessions are many and wordy, so one must be nearer than a lesson to earn a line.
_NEAR_FOR_A_SESSION = 0.6
# A record that resembles the few nearest gains up to this share of the best score.
_NEAREST_FEW, _FOR_RESEMBLING = 3, 0.25
_MOST_SMALL_TALK_WORDS = 3
_SENTENCES_AT_EACH_END = 20
_LONGEST_TASK = 8000  # characters
# Any two failures share some words, so a match must be surer than for a task, unless the record quotes the error.
_SURE_OF_A_FAILURE, _SURE_IF_QUOTED = 1.3, 0.7
_WORDS_IN_A_QUOTE = 4
# In most languages the words of grammar are short, and in Japanese they are in hiragana.
_MAY_BE_GRAMMAR = "[a-z]{1,3}|.*[\u3041-\u309f].*"


class Ranked(NamedTuple):
    """A record in the ranking. The whole `record` is read only for a sure match, and is otherwise None."""

    summary: Summary
    is_near: bool
    record: Record | None


class _Scored(NamedTuple):
    """A record's score, with the `sentence` of the task that it matches best."""

    score: float
    sentence: str
    # For at least one of the task's sentences, this record is the best match.
    leads_a_sentence: bool = False


_UNRELATED = _Scored(score=0, sentence="")


class _Candidate(NamedTuple):
    table: WordTable
    summary: Summary
    scored: _Scored


def is_small_talk(text: str) -> bool:
    """Return True if a prompt only steers the conversation, as "yes", "go on" and "run the tests and commit" do."""
    wanted = query_words(text[:_LONGEST_TASK])
    return len(wanted) <= _MOST_SMALL_TALK_WORDS and all(word.is_common or len(word.forms[0]) < 2 for word in wanted)


def _parts_of(task: str) -> list[str]:
    """Return the task, and then its first and last sentences. The middle of a long task is dropped as a paste."""
    if len(task) > _LONGEST_TASK:
        task = f"{task[: _LONGEST_TASK // 2]}\n{task[-_LONGEST_TASK // 2 :]}"
    sentences = re.split(r"(?<=[.!?])\s+|\s*\n\s*", task.strip())
    return list(dict.fromkeys([task, *sentences[:_SENTENCES_AT_EACH_END], *sentences[-_SENTENCES_AT_EACH_END:]]))


def _by_words(tables: Sequence[WordTable], task: str) -> dict[Row, _Scored]:
    """Score each record by the words that it shares with the whole task, or with one sentence if that scores more."""
    whole, *sentences = _parts_of(task)
    by_term = {word.forms[0]: score_word(tables, word) for word in query_words(whole)}
    highest_rarity = rarity_among(tables, having=1)
    scored: dict[Row, _Scored] = {}
    leaders: set[Row] = set()
    for part in (whole, *sentences):
        sums = _sum_shared_words(part, by_term, highest_rarity)
        for row, total in sums.items():
            if row not in scored or total > scored[row].score:
                scored[row] = _Scored(total, part)
        if sums and part is not whole:
            leaders.add(max(sums, key=sums.__getitem__))
    for row in leaders:
        scored[row] = scored[row]._replace(leads_a_sentence=True)
    return scored


def _sum_shared_words(text: str, by_term: dict[str, WordScores], highest_rarity: float) -> dict[Row, float]:
    """Add up, for each record, the weights of the words that it shares with a text.

    A long text shares more words with anything, so the sum is divided by the root of the weight of all its words.
    """
    weights = {}
    for word in query_words(text):
        term = word.forms[0]
        if term in by_term:
            weights[term] = (_COMMON_WORD_WEIGHT if word.is_common else 1) / highest_rarity
    scale = math.sqrt(sum(weight * by_term[term].rarity for term, weight in weights.items()) + _UNSEEN_WORDS)
    sums: dict[Row, float] = {}
    for term, weight in weights.items():
        for row, strength in by_term[term].strengths.items():
            sums[row] = sums.get(row, 0) + weight * strength / scale
    return sums


def _scores(tables: Sequence[WordTable], task: str, meaning: "Meaning | None") -> dict[Row, _Scored]:
    """Score the records by keywords, and by meaning if there is a model, on the scale where 1 is a sure match."""
    raw_scores = _by_words(tables, task)
    record_count = max(sum(map(len, tables)), 1)
    cut_off = _SURE_BY_KEYWORDS * math.pow(record_count / _USUAL_SIZE, _GROWTH)
    scored = {row: raw._replace(score=raw.score / cut_off) for row, raw in raw_scores.items()}
    if meaning:
        embedded = {row: record for row, record in newest_records(tables).items() if meaning.can_score(record)}
        whole_task = _parts_of(task)[0]
        for row, likeness in zip(embedded, meaning.similarities(whole_task, list(embedded.values())), strict=True):
            raw = raw_scores.get(row, _UNRELATED)
            by_meaning = (likeness + KEYWORDS_BESIDE_MEANING * raw.score) / _SURE_BY_MEANING
            by_words = min(raw.score / cut_off / _DESPITE_MEANING, 1)
            scored[row] = _Scored(max(by_meaning, by_words), sentence="", leads_a_sentence=raw.leads_a_sentence)
    return scored


def _resemblances(tables: Sequence[WordTable], record: Record) -> dict[Row, float]:
    """Score every record by the words that it shares with one record's title and cues.

    Common words and synonyms are left out. They match the most records and so take the most time, but tell the least.
    """
    text = " ".join([record.title, *record.cues])
    by_term = {}
    for word in query_words(text):
        if not word.is_common:
            by_term[word.forms[0]] = score_word(tables, word._replace(synonyms=()))
    return _sum_shared_words(text, by_term, rarity_among(tables, having=1))


def _resemblance_bonuses(tables: Sequence[WordTable], scored: dict[Row, _Scored]) -> dict[Row, float]:
    """Return a bonus for each record that shares words with the nearest few.

    Some records apply although they share no word with the task itself.
    """
    nearest = sorted(scored, key=lambda row: -scored[row].score)[:_NEAREST_FEW]
    sums: dict[Row, float] = {}
    for table, number in nearest:
        record = table.record(number)
        for row, resemblance in _resemblances(tables, record).items():
            if row != (table, number):
                sums[row] = sums.get(row, 0) + resemblance * scored[table, number].score
    highest = max(sums.values(), default=0)
    if highest <= 0:
        return {}
    return {row: _FOR_RESEMBLING * scored[nearest[0]].score * total / highest for row, total in sums.items()}


def _shares_more_than_grammar(record: Record, sentence: str) -> bool:
    """Return False if a record may match a sentence only by words such as articles and prepositions.

    English ones were dropped before scoring. In another language, most of the sentence's other words must match.
    """
    if not sentence or is_english(record.text) or is_english(sentence):
        return True
    terms = set(terms_of(record.text).split())
    content_words = [word for word in query_words(sentence) if not re.fullmatch(_MAY_BE_GRAMMAR, word.forms[0])]
    shared = [word for word in content_words if not terms.isdisjoint(word.forms)]
    return 2 * len(shared) > len(content_words)


def _recency(summary: Summary) -> tuple[int, int, str]:
    """Return a sort key that is greater for a newer record."""
    # Of two notes with one time, the longer id has the higher number.
    return summary.time, len(summary.id), summary.id


def by_nearness(
    task: str, tables: Sequence[WordTable], meaning: "Meaning | None", keep: Callable[[Summary], bool]
) -> list[Ranked]:
    """Return every record that `keep` accepts, nearest first, and then newest first.

    A record far behind the best is not sure, unless it is the best match for one of the task's sentences.
    """
    scored = _scores(tables, task, meaning)
    bonus = _resemblance_bonuses(tables, scored)

    def sort_key(candidate: _Candidate) -> tuple[object, ...]:
        score = candidate.scored.score
        is_sure = score >= 1
        if not is_sure:
            score += bonus.get((candidate.table, candidate.summary.row), 0)
        return is_sure, round(score, 6), *_recency(candidate.summary)

    candidates = []
    for table in tables:
        for summary in table.summaries():
            if keep(summary):
                candidates.append(_Candidate(table, summary, scored.get((table, summary.row), _UNRELATED)))
    candidates.sort(key=sort_key, reverse=True)

    best_score = candidates[0].scored.score if candidates else 0
    near_score = _NEAR_BY_MEANING if meaning else _NEAR_BY_KEYWORDS
    ranked: dict[str, Ranked] = {}
    for table, summary, (score, sentence, leads_a_sentence) in candidates:
        is_among_best = leads_a_sentence or score >= _NEAR_THE_BEST * best_score
        is_sure = score >= 1 and is_among_best and len(ranked) < _MOST_SURE
        record = table.record(summary.row) if is_sure else None
        if record and not _shares_more_than_grammar(record, sentence):
            record = None
        ranked.setdefault(summary.id, Ranked(summary, is_near=score >= near_score, record=record))
    return list(ranked.values())


def near_records(task: str, table: WordTable, must_be_sure: bool) -> Iterator[Record]:
    """Yield the episodes of past sessions that are near a task, nearest first, and then newest first."""
    cut_off = 1 if must_be_sure else _NEAR_FOR_A_SESSION
    scores = {}
    for (_, row), scored in _scores([table], task, meaning=None).items():
        if scored.score >= cut_off:
            scores[row] = scored.score
    sort_keys = {row: (-round(scores[row], 6), -time) for row, time, _ in table.times_and_ids(scores)}
    for row in sorted(sort_keys, key=sort_keys.__getitem__):
        yield table.record(row)


def _runs_of_words(text: str) -> set[tuple[str, ...]]:
    """Return every run of `_WORDS_IN_A_QUOTE` consecutive words in a text."""
    words = re.findall(r"[^\W\d]\w*", text.casefold())
    return {tuple(words[start : start + _WORDS_IN_A_QUOTE]) for start in range(len(words) - _WORDS_IN_A_QUOTE + 1)}


def records_describing_error(error: str, tables: Sequence[WordTable]) -> list[Record]:
    """Return the records that surely describe an error. If some quote its words, only those are returned."""
    scores = {row: scored.score for row, scored in _scores(tables, error, meaning=None).items()}
    cut_off = max(_SURE_IF_QUOTED, _NEAR_THE_BEST * max(scores.values(), default=0))
    best = [row for row in scores if scores[row] >= cut_off]
    best.sort(key=lambda row: -scores[row])
    records = {(table, number): table.record(number) for table, number in best[:_MOST_SURE]}

    runs_in_error = set()
    for line in error.split("\n"):
        runs_in_error |= _runs_of_words(line)
    quoting = [record for record in records.values() if not runs_in_error.isdisjoint(_runs_of_words(record.text))]
    if quoting:
        return quoting
    return [record for row, record in records.items() if scores[row] >= _SURE_OF_A_FAILURE]
