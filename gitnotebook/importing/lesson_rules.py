"""Find a lesson's number, and the one line of it that the briefing shows. That line is always in its author's words."""

import re
from collections.abc import Sequence

from gitnotebook.importing.wording import (
    bold_lead,
    bold_line,
    date_in,
    first_sentence,
    labelled,
    unbolded,
    unnumbered,
    word_count,
    words_of,
)
from gitnotebook.text import clip

_MARKED = re.compile(
    r"(?i)(?P<bold>\*\*)?(?:(?:field\\?[\s_-]?note|lesson|learning|gotcha|pitfall|note|rule|nota|lezione|regola)"
    r"[\s_-]?(?:#|no?\. ?)?|(?-i:[A-Z]{1,2}-(?=\d)|L(?=\d))|#)(?P<number>\d{1,6})(?![\d.]\d)"
    r"(?P<close>\*\*)?\s*(?:[:.)·|—–-]|(?=[(\[])|$|(?<=\s)(?-i:(?=[A-Z`])))(?P<late>\*\*)?\s*"
)
_COUNTED = re.compile(
    r"(?:[^\w\s*`~#\"'-]+ )?(?:[#(]?(\d{1,3})[.):]|#(\d{1,4})|\[(?:#|[A-Z]{1,2}-?)(\d{1,4})\]:?|(0?\d\d?) [—–-])\s+"
)
_STATES_A_RULE = re.compile(
    r"(?:never|always|dont|do|use|avoid|prefer|keep|run|pin|no|mai|sempre|non|usa|usare|evita)\b"
)
_ONLY_STRESS = re.compile(r"\w+|do not|\w+ (?:use|ever)")
_RULE_LABEL = r"(?:\w+ )?(?:rule|lesson|takeaway)(?: of thumb| added| learned)?|prevention|regel|regola|lezione"
_FIX_LABEL = r"fix|solution|correct approach|soluzione"
_RULE_BYTES = 240


def marked_number(text: str) -> int | None:
    """Return the number in `FIELD_NOTE #7: …`, `Lesson 7 — …` or `L-007: …`."""
    found = _MARKED.match(text)
    return int(found["number"]) if found else None


def is_declared(text: str) -> bool:
    """Tell whether a text calls itself a numbered lesson. In running text, `#42:` or `Note 1:` is something else."""
    return marked_number(text) is not None and re.match("field|lesson|gotcha|lezione", words_of(text)) is not None


def without_number(text: str) -> tuple[int | None, str]:
    text = unbolded(text)
    if found := _MARKED.match(text):
        still_bold = "**" if found["bold"] and not (found["close"] or found["late"]) else ""
        return int(found["number"]), still_bold + text[found.end() :]
    if found := _COUNTED.match(text):
        return int(next(filter(None, found.groups()))), unbolded(text[found.end() :])
    return None, unnumbered(text)


def is_topic(title: str) -> bool:
    """Tell whether a title only says what lessons are about, as `Authentication (OAuth)` or a date does, and not what
    they teach.
    """
    bare = re.sub(r"\(.*?\)", "", title)
    return bool(date_in(title)) or (word_count(bare) <= 4 and not _STATES_A_RULE.match(words_of(bare)))


def stated_rule(texts: Sequence[str], label: str = _RULE_LABEL) -> str:
    """Return the first sentence after a label such as `Rule:`, in the same paragraph or the next."""
    for text, following in zip(texts, [*texts[1:], ""], strict=False):
        name, value = labelled(unbolded(text))
        if not name:  # A bold label may stand alone.
            name, value = bold_line(text), ""
        if re.fullmatch(label, words_of(name)) and not (value or following).endswith(":"):
            return rule_of_bullet(value or following)
    return ""


def rule_of_heading(title: str, texts: Sequence[str]) -> str:
    """Make the rule of a lesson that has a heading. There is none for a bare topic whose text states none."""
    title, stated = title.removesuffix(":"), stated_rule(texts)
    # A rule that starts in lower case goes on from what was said above it.
    is_title_better = _STATES_A_RULE.match(words_of(title)) or (stated[:1].islower() and not is_topic(title))
    if stated and not is_title_better:
        # A very short rule is not understood without its subject.
        return stated if word_count(stated) > 4 or not title else f"{title}: {stated}"
    if not is_topic(title) and not re.match(r"(?:problem|issue|bug|error)\w?\b", words_of(title)):
        return title
    said = stated_rule(texts, _FIX_LABEL)
    if not said and word_count(title) > 2 and texts:
        return title
    if not said and texts and not texts[0].endswith((":", ":**")):
        said = clip(first_sentence(texts[0]), _RULE_BYTES)
    return ": ".join(filter(None, (title, said))) if said else ""


def rule_of_bullet(text: str) -> str:
    """Return a bullet's bold lead if that says enough, or else its first sentence."""
    lead, rest = bold_lead(text)
    is_whole = lead.endswith(".") or len(lead.split()) > 5 or _STATES_A_RULE.match(words_of(lead))
    is_cut_short = re.match(r"[`\"'\[]", rest) and not lead.endswith((".", "!"))
    runs_on = (rest[:1].islower() or is_cut_short) and text.endswith(f"** {rest}") and not text.endswith(f":** {rest}")
    only_names = word_count(lead) < 2 or (words_of(lead).startswith(("the ", "a ")) and word_count(lead) < 5)
    if lead.endswith(".") and only_names and rest:
        return clip(f"{lead.removesuffix('.')}: {first_sentence(rest)}", _RULE_BYTES)
    if is_whole and not runs_on and not _ONLY_STRESS.fullmatch(words_of(lead)) and not date_in(lead):
        return lead
    return clip(first_sentence(text), _RULE_BYTES)
