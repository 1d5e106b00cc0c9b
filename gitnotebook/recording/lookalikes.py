"""Find the open items that a text only resembles, so that a slip of wording does not leave one open."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain, islice

from gitnotebook.model.item import Item
from gitnotebook.text import normalise

# This limit is for a whole update, so that its time grows with its size and not with the square of that.
_MOST_COMPARISONS = 5000


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", normalise(text))


def _resembles(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    if not ours or not theirs:
        return False
    numbers = [{word for word in words if word.isdigit()} for words in (ours, theirs)]
    if all(numbers) and numbers[0] != numbers[1]:
        return False  # "step 1" and "step 2" are alike, but are never the same item.
    shorter, longer = sorted((set(ours), set(theirs)), key=len)
    if shorter <= longer and (len(shorter) >= 2 or len(longer) <= 3):
        return True
    likeness = SequenceMatcher(None, " ".join(ours)[:300], " ".join(theirs)[:300])
    return likeness.quick_ratio() >= 0.8 and likeness.ratio() >= 0.8


class Lookalikes:
    """This index finds the items that resemble a text. `questions` is how many texts will be asked about."""

    def __init__(self, items: Sequence[Item], questions: int) -> None:
        self._words = {item: _words(item.text) for item in items}
        self._most = max(_MOST_COMPARISONS // max(questions, 1), 2)
        self._having: dict[str, list[Item]] = {}
        for item, words in self._words.items():
            for word in set(words):
                self._having.setdefault(word, []).append(item)

    def of(self, text: str) -> list[Item]:
        """Return the items that resemble the text.

        If there are too many to compare, only those with its rarest words are tried.
        """
        words = _words(text)
        sharing = sorted((self._having.get(word, []) for word in dict.fromkeys(words)), key=len)
        is_few = len(self._words) <= self._most
        candidates = self._words if is_few else dict.fromkeys(islice(chain.from_iterable(sharing), self._most))
        return [item for item in candidates if _resembles(words, self._words[item])]
