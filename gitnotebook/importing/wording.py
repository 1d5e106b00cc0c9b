"""Pick apart people's headings and sentences."""

import re
import unicodedata
from collections.abc import Iterable

_NUMBERING = re.compile(r"^\W*(?:\d{1,3}(?:\.\d+)+\.?|\d{1,3}\.bis|\d{1,3}[.):]|[IVX]+[.)]|[A-Z][.)])\s+")
_BOLD_LINE = re.compile(r"(?:[^\w\s*#>|+-]+ )?(\*\*|__)((?:(?!\1).){2,120})\1:?\s*")
_BOLD_LEAD = re.compile(r"[^\w*]*\*\*(.+?)\*\*[\s:—–-]*(.*)", re.DOTALL)
_LABELLED = re.compile(r"[^\w*_`]*[*_]{0,2}([^\W_][^:：*`]{0,60}?)[*_]{0,2} ?[:：][*_]{0,2}(?:\s+|$)(.*)", re.DOTALL)
_MONTHS = (
    ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"),
    ("gen", "feb", "mar", "apr", "mag", "giu", "lug", "ago", "set", "ott", "nov", "dic"),
)
_SENTENCE_END = re.compile(r"`[^`]*`|\b(?:e\.g|i\.e|vs|etc|es|z\.B)\.|(?P<end>[.!?](?:\*\*)?(?=\s+[^a-z])|。)")


def words_of(text: str) -> str:
    """Return lower-case words with one space between them, without numbering, emoji, comments, link targets or
    punctuation.
    """
    text = re.sub(r"<!--.*?-->|\]\([^)]*\)|:[a-z_]+:|['’\ufe0f]|ℹ", "", unnumbered(text))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def word_count(text: str) -> int:
    """Count the words. Where a script has no spaces, two characters count as a word."""
    words = words_of(text)
    return len(words.split()) + len(re.findall("[\u3040-\u30ff\u4e00-\u9fff]", words)) // 2


def unnumbered(text: str) -> str:
    found = _NUMBERING.match(text)
    return text[found.end() :] if found and "**" not in found[0] else text


def is_numbered(text: str) -> bool:
    return _NUMBERING.match(text) is not None


def unbolded(text: str) -> str:
    """Remove the bold from a heading or a rule that is bold all through."""
    return bold_line(text) or text


def bold_line(line: str) -> str:
    """Return what a line says if all of it is bold."""
    found = _BOLD_LINE.fullmatch(line)
    return found[2].strip().removesuffix(":") if found else ""


def bold_lead(text: str) -> tuple[str, str]:
    """Return the bold words that a text starts with, if any, and the rest."""
    found = _BOLD_LEAD.fullmatch(text)
    return (found[1].strip().removesuffix(":"), found[2]) if found else ("", text)


def labelled(text: str) -> tuple[str, str]:
    """Split `**Label:** value`, however it is emphasised. Any other text has no label."""
    found = _LABELLED.fullmatch(text)
    return (found[1].strip(), found[2].strip()) if found else ("", text)


def first_sentence(text: str) -> str:
    ends = (found.end() for found in _SENTENCE_END.finditer(text) if found["end"])
    for end in ends:
        is_in_bold = text.count("**", 0, end) % 2 == 1
        if end > 8 and not is_in_bold:
            return text[:end]
    return text


def run_together(texts: Iterable[str]) -> str:
    """Put paragraphs and bullets on one line, with a semicolon after each that does not end itself."""
    *leading, last = list(texts) or [""]
    return " ".join([*(text if text.endswith((".", ":", "!", "?")) else f"{text};" for text in leading), last])


def without_date(text: str) -> str:
    """Remove a date in figures from either end."""
    date = r"[\[(]?(?:Date: )?20\d\d[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d:\d\d[\d:+Z]*)?[\])]?"
    return re.sub(rf"^{date}[\s:·—–-]*|[\s,·—–-]+{date}$", "", text)


def date_in(text: str) -> str:
    """Find a date, and return it as YYYY-MM-DD.

    A date in figures that starts with the day or the month could be either, and is not read.
    """
    if found := re.search(r"(?<!\d)(20\d\d)[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text):
        return f"{found[1]}-{int(found[2]):02}-{int(found[3]):02}"
    found = re.search(r"(?i)\b(?:(\d\d?)\w{0,2} )?([a-z]{3})[a-z]*\.? (?:(\d\d?)\w{0,2},? )?(20\d\d)\b", text)
    if not found:
        return ""
    day_before, name, day_after, year = found.groups()
    for months in _MONTHS:
        if name.lower() in months:
            return f"{year}-{months.index(name.lower()) + 1:02}-{int(day_after or day_before or 0):02}"
    return ""
