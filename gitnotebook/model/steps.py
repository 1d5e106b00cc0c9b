"""Read next steps as people write them: several in one text, none at all, or about landing their branch."""

import re
from collections.abc import Sequence

# This is what `--next none` stores.
FINISHED = "None."

_ONLY_NONE = r"(?i)\W*(?:none|nothing|nessun[oa]|niente|nulla)\W*"
# Inside these, a number or a semicolon belongs to the step.
_ENCLOSED = r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'(?!\w)|\((?!\d+\))[^()]*\)"""
_BULLET = r"(?:[-*•]|\(?\d{1,2}[.)])[ \t]+"
# After a semicolon, these words go on with the same step instead of giving another.
_GOES_ON = (
    r"(?i)(?:an?|and|as|because|both|but|do|done|else|esac|fi|i|if|its?|none|not|only|or|otherwise|see|so|that|the"
    r"|their|there|these|they|this|those|we|which)\b|.*\b(?:is|are|was|were|has|have|needs|takes|fails)\b"
)

_REQUEST = r"(?:draft )?(?:pr|mr|pull request|merge request)"
_DEFAULT_BRANCH = r"(?:origin/)?(?:main|master|trunk|develop|the default branch)"
_THE = r"(?:(?:an?|the|this|that|its|our) )?"
_CHECKS = r"(?:ci|checks|(?:code )?reviews?|approval)"
_ITSELF = rf"(?:it|this|{_THE}(?:{_REQUEST}(?: #?\d+)?|branch|changes|work))"
_TAIL = rf"(?: (?:to|into|onto|on|against|from) (?:{_DEFAULT_BRANCH}|origin|it|{_THE}branch))*(?: for review)?"
_WHEN = r"(?: (?:once|when|after|if) .*)?"
_LANDING = (
    rf"(?:open|create|raise|submit|file|send|make) {_THE}{_REQUEST}(?: (?:for|with) .*)?{_TAIL}{_WHEN}"
    rf"|(?:(?:squash[- ]|rebase[- ])?merge|land|push|rebase)(?: {_ITSELF})?{_TAIL}{_WHEN}"
    rf"|(?:review|approve|ship|squash|finish) {_ITSELF}{_TAIL}"
    rf"|get {_ITSELF} (?:reviewed|approved|merged)|reviewed|approved|merged|mark {_ITSELF} (?:as )?ready.*"
    rf"|(?:wait for|await|ask for|request|get) {_THE}(?:{_REQUEST} )?(?:{_CHECKS}|merge)"
    rf"(?: (?:on|of) {_ITSELF}| to pass)?"
    rf"|(?:address|answer|respond to) (?:the |any )?(?:{_REQUEST} |review(?:ers?'?s?)? )+(?:comments|feedback)"
    rf"|apri(?:re)? (?:la|una) {_REQUEST}"
)
_BETWEEN_ACTIONS = r"(?i)([,;.] +(?:and )?(?:then )?| and (?:then )?| then )"


def is_same(step: str) -> bool:
    return step.strip().lower() == "same"


def is_finished(steps: Sequence[str]) -> bool:
    """Tell whether the steps say only that nothing is left to do."""
    return bool(steps) and all(re.fullmatch(_ONLY_NONE, step) for step in steps)


def _cut(text: str, separator: str) -> list[str]:
    """Split a text at a pattern, except in code, quotes and brackets."""
    parts, start = [], 0
    for found in re.finditer(f"{_ENCLOSED}|({separator})", text):
        if found[1] is not None:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def _by_lines(text: str) -> list[str]:
    """Split at each line that has a bullet or a capital. Any other line is the wrapped rest of the one above."""
    is_list = re.search(rf"(?m)^[ \t]*{_BULLET}", text)
    start = rf"[ \t]*{_BULLET}" if is_list else "[A-Z]"
    return _cut(text, rf"\n(?={start})")


def _by_numbers(text: str) -> list[str]:
    """Split a line such as `1. Do this 2. Do that`. Only numbers that count up from 1 are taken for a list."""
    marks = re.findall(r"(?<!\S)\(?(\d{1,2})[.)] ", re.sub(_ENCLOSED, "", text))
    if not re.match(r"\(?1[.)] ", text) or list(map(int, marks)) != list(range(1, len(marks) + 1)):
        return [text]
    return [part.rstrip(" ,;") for part in _cut(text, r"(?<!\S)\(?\d{1,2}[.)] ")]


def _by_semicolons(text: str) -> list[str]:
    parts = [part.strip() for part in _cut(text, r";\s+")]
    actions = [re.sub(r"(?i)^(?:and )?then,? ", "", part) for part in parts]
    if any(re.match(_GOES_ON, action) for action in actions[1:]) or not all(actions):
        return [text]
    return actions


def steps_in(text: str) -> list[str]:
    """Split what was typed for one step into the steps that it lists."""
    lines = (part for line in _by_lines(text.strip()) for part in _by_numbers(line.strip()))
    listed = [step for line in lines if (step := re.sub(rf"^{_BULLET}", "", line).strip())]
    if len(listed) > 1:
        return listed
    return _by_semicolons(text)


def _is_about_landing(action: str, branch: str) -> bool:
    plain = " ".join(action.replace("`", "").rstrip(".!").lower().split())
    plain = re.sub(rf"(?:the )?(?:branch )?(?<!\S){re.escape(branch.lower())}(?!\S)(?: branch)?", "it", plain)
    return re.fullmatch(_LANDING, plain) is not None


def without_landing(step: str, branch: str) -> str:
    """Take out of a step what it says of getting its branch reviewed and merged. The rest is kept as written."""
    first, *rest = re.split(_BETWEEN_ACTIONS, step)
    actions = [("", first), *zip(rest[::2], rest[1::2], strict=True)]
    kept = [(joint, action) for joint, action in actions if not _is_about_landing(action, branch)]
    # A bare verb beside other words may be one of a list, as in "support push, merge and rebase".
    is_doubtful = all(" " not in action and "then" not in joint for joint, action in set(actions) - set(kept))
    if kept and is_doubtful:
        return step
    if not kept:
        return ""
    text = kept[0][1] + "".join(joint + action for joint, action in kept[1:])
    first_word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text
