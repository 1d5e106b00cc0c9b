"""Spot the sentences in which a user states a standing rule. They are only ever quoted back, never recorded."""

import re

from gitnotebook.text import size

_NOT_THE_USERS_OWN = r"(?ms)^[ \t]*```.*?(?:```|\Z)|^[ \t]*>[^\n]*|^(?: {4}|\t)[^\n]*"
_CLAUSE = r"(?:^|[,;:(\u2014\u2013] *| - |\b(?:and|but|also|so|please|just|oh|btw|that) )"
_BINDS = (
    r"(?i)\b(?:from now on|from here on|going forward|in (?:the )?future,|henceforth|under no circumstances"
    r"|as a (?:general )?rule|(?:don['\u2019]t|do not) ever|d['\u2019]ora in (?:poi|avanti)|ricorda(?:ti)?\b)"
    # "Never push" is an order, and "it never works" is a complaint.
    rf"|(?:{_CLAUSE}|\b(?:must|should|shall|to|we|you) )(?:never|always) (?!mind|been|had|got|was|were|said|saw|seen"
    r"|thought|knew|happens|\w+ed\b)\w+"
    rf"|{_CLAUSE}remember\b(?! (?:when|how|what|where|the time)\b)"
    r"|\bnon \w+ mai\b"
)
_FEWEST_WORDS = 3
_LONGEST_RULE = 400
_MOST_RULES = 5


def rules_stated_in(prompt: str) -> list[str]:
    text = re.sub(_NOT_THE_USERS_OWN, "", prompt)
    # A line that goes on in lower case is the wrapped rest of the one above.
    parts = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n(?![a-z])", text)
    sentences = (re.sub(r"^(?:[-*]|\d+[.)]) ", "", " ".join(part.split())) for part in parts)
    return [sentence for sentence in sentences if _states_a_rule(sentence)][:_MOST_RULES]


def _states_a_rule(sentence: str) -> bool:
    if len(sentence.split()) < _FEWEST_WORDS or size(sentence) > _LONGEST_RULE:
        return False
    is_question = sentence.endswith("?") and not re.search(r"(?i)\b(?:can|could|would|will) you\b", sentence)
    outside_quotes = re.sub(r'`[^`]*`|"[^"]*"', "x", sentence)
    return not is_question and re.search(_BINDS, outside_quotes) is not None
