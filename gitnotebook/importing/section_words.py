"""Recognise the headings and marks that plainly name a section. A heading counts only if all of it is such a name."""

import re
from functools import cache

from gitnotebook.importing.wording import first_sentence, unnumbered, without_date, words_of
from gitnotebook.model.vocabulary import TOOL_SECTIONS, section_named

LESSONS = "lessons"
# Such a heading may stand above anything, so only what is numbered below it is taken for next steps.
RESUMING = "resuming"

# These go beyond the format's own table. Each is in the form that `words_of` gives.
_NAMES = {
    "next_steps": r"(?:(?:immediate|recommended|suggested|exact|concrete|top) )*next "
    r"(?:(?:immediate|logical|recommended|session) )?(?:steps?|actions?|tasks?|priorities|work)"
    r"(?: for .+| in \w* ?order)?|what(?:s| is| to do) next|up next|next up"
    r"|prossim[aeio] (?:azion[ei]|attività)|nächster? schritte?|(?:próximos?|siguientes?) pas+os?"
    r"|prochaines? étapes?|следующие шаги|volgende stappen|다음 ?(?:단계|작업)|次のステップ|下一步",
    RESUMING: r"start here(?: \w+){0,2}|resume instructions|how to resume|(?:for )?(?:the )?next session"
    r"|(?:immediate |current )?priorities|first tasks|(?:da )?dove ripartire",
    "pending": r"(?:pending|open|remaining|outstanding|ongoing|known open) (?:work|tasks|items)|remaining|queued"
    r"|backlog|(?:work|currently|tasks) in progress|what(?:s| is) left(?: to (?:do|build))?|cosa manca",
    "completed": r"(?:(?:tasks|work|recently|what was|whats) )?(?:completed|done|accomplished)(?: tasks| work)?"
    r"(?: (?:in )?this session| today| so far)?|what works|완료",
    "blocked": r"(?:current|active|known) blockers",
    "decisions": r"(?:(?:key|critical|important|design|technical|architectur\w+|current) )*decisions?(?: made| taken)?"
    r"(?: this session)?|decisioni prese",
    "problems": r"(?:known|current|open) (?:issues|problems|bugs)|whats not working|problemi noti",
    "risks": r"(?:known|open|key) risks",
    "goals": r"(?:current|main|project|overall) (?:goals?|objectives?)|목표",
    "summary": r"(?:session |executive |current state )?summary|current (?:state|status)|where (?:we are|things stand)"
    r"|in (?:una riga|breve)",
    LESSONS: r"(?:key |known |important )?(?:lessons|learnings|gotchas|pitfalls)(?: learn(?:ed|t))?"
    r"(?: (?:and )?(?:project )?(?:insights|gotchas|pitfalls|learnings))?|what (?:i|we) learn(?:ed|t)"
    r"|lezioni(?: apprese)?",
}
# A remark can turn these round, as in `Decisions (proposed)` or `What works (once built)`.
_BINDING = ("decisions", "constraints", "goals", "completed")
_IDLE_WORDS = re.compile(
    r"\b(?:in|by|of|the|this|last|session|today|so far|order|ordine|priority|prioriti[sz]ed|ranked|\d+"
    r"|morning|evening)\b"
)
_SINGULAR = re.compile(r"(?:\w+ )?(?:decision|goal|objective|problem|risk|constraint|blocker|step|action|obiettivo)")
_GROUPING = re.compile(
    r"(?:(?:priority|priorità|p?\d+|immediate|urgent|critical|high|medium|low|short|near|term|now|tasks|actions"
    r"|priorities|alta|media|bassa)(?: |$))+"
)
_PART = re.compile(
    r"(?:(?:the|root|key|how to|what|prevention|corrective|detection|failure) )?(?:problems?|issue|symptoms?|causes?"
    r"|fix(?:es)?|solutions?|resolution|workaround|context|why|reason|rationale|rule|lesson(?: learned)?|takeaway"
    r"|insight|happened|went wrong|mistake|prevention|impact|examples?|details|date|status|error|wrong|right"
    r"|correct(?:ion)?|bad|good|before|after|apply|avoid|trigger|decision|choice|background|problema|sintomo|causa"
    r"|soluzione|regola|lezione|contesto|perché|motivo|esempio|data|mode|signal|severity|category|ursache|regel|lösung"
    r"|aktion)(?: (?:and )?(?:fix(?:es)?|solutions?|it matters|added|applied|approach|pattern))?"
)
_REMARK = re.compile(r"\s*\(.*|:\s.*|\s[—–-]+\s.*")

_DONE = r"done|complete|completed|finished|fixed|resolved|closed|shipped|merged|fatt[oa]|completat[oa]|risolt[oa]|완료"
_STATUSES = (
    ("pending", r"\b(?:not|non|partial\w*|almost|nearly|mostly)\b|\b\d\d? ?%"),
    (
        "dropped",
        r"\b(?:cancell?ed|dropped|abandoned|obsolete|won'?t ?(?:fix|do)|false|falso|annullat[oa]|scartat[oa])\b",
    ),
    ("blocked", r"\b(?:blocked|bloccat[oa])\b|⛔|🚫"),
    ("completed", rf"\b(?:{_DONE})\b|[✅✔✓☑]|\[x\]"),
    ("pending", r"\b(?:todo|to do|pending|planned|open|wip|in.progress|queued|da fare|in corso)\b|[⏳🚧🔄⬜☐]|\[ \]"),
)


def _name_in(heading: str) -> str:
    return _REMARK.sub("", without_date(unnumbered(heading)))


def remark_in(heading: str) -> str:
    """Return what follows a colon, a dash or a bracket, unless it is only a date."""
    found = _REMARK.search(without_date(unnumbered(heading)))
    return found[0].strip(" :—–-") if found else ""


@cache
def section_of(heading: str) -> str:
    """Return the section that a heading plainly names, or an empty string."""
    name = _name_in(heading)
    words = words_of(re.sub(r"\s20\d\d-\d\d-\d\d.*", "", name))
    # The format's table looks only at letters, and `Issue 2` is no section.
    known = "" if re.search(r"\d", words) else section_named(words)
    section = known or next((section for section, pattern in _NAMES.items() if re.fullmatch(pattern, words)), "")
    is_in_doubt = (
        section in _BINDING and qualifies(remark_in(heading)) and not (names_one_thing(heading) and ":" in heading)
    )
    is_over = section not in ("completed", "summary") and marked_status(heading) in ("completed", "dropped")
    return "" if is_in_doubt or is_over or section in (*TOOL_SECTIONS, "dependencies") else section


def qualifies(remark: str) -> bool:
    """Tell whether a remark says more than when, or in what order."""
    return bool(_IDLE_WORDS.sub("", words_of(remark)).strip())


def names_one_thing(heading: str) -> bool:
    return _SINGULAR.fullmatch(words_of(_name_in(heading))) is not None


def only_groups(heading: str) -> bool:
    """Recognise a subheading that only sorts items by urgency, as `Priority 1: Immediate` does."""
    return _GROUPING.fullmatch(words_of(re.sub(r"\(.*?\)", "", heading))) is not None


def is_counted(heading: str) -> bool:
    """Recognise an item with a noun and a number, as in `Issue 2: The pool hangs`. `Priority 3: Future` is none."""
    counted = r"(?:priority|priorità|step|passo|task|issue|bug|problema?|decisione?|risk|[pd]) ?\d+ \w+ \w"
    words = words_of(re.sub(r"\(.*?\)", "", heading))
    return re.match(counted, words) is not None and not words.endswith((" term", " to have"))


def is_part(label: str) -> bool:
    """Tell whether a label divides the account of a single thing, as `Symptom` or `Fix` does."""
    return _PART.fullmatch(words_of(label)) is not None


def status_of(cell: str) -> str:
    """Return the section that a status puts its row in, or an empty string for words of the author's own."""
    return next((section for section, pattern in _STATUSES if re.search(pattern, cell.casefold())), "")


def marked_status(text: str) -> str:
    """Return the section that a checkbox, a sign, a strike-through or a shouted DONE puts a bullet or a heading in."""
    text = unnumbered(text).lstrip("*_ ")
    if struck := re.match(r"~~.+?~~(.*)", text):
        return "dropped" if status_of(struck[1]) == "dropped" else "completed"
    if re.match(r"\[ ?\]|[⏳🚧🔄⬜☐❌]", text):
        return "pending"
    shouted = _DONE.upper().replace("[OA]", "[AO]")
    at_start = rf"\[[xX]\]|[✅✔✓☑]|\[?(?:{shouted})(?:\]|\W*[:—–]| [a-z-])"
    at_end = rf"(?:[✅✔✓☑]|[—–(\[:✅-] ?\**(?:{shouted})|\((?:{_DONE})\))\W*$"
    return "completed" if re.match(at_start, text) or re.search(at_end, text) else ""


def says_none(text: str) -> bool:
    """Recognise text that lists nothing, such as `None known in v0.8` or `No blockers.`"""
    nothing = (
        r"none(?! of)\b|(?:nothing|nessun[oa]?|niente|nulla|keine?|ninguno|없음|なし|无)(?: \w+){0,3}$|(?:0|no|n a)$"
    )
    kinds = r"no (?:\w+ ){0,2}(?:blocker|issue|problem|risk|bug|task|item)s?(?: \w+){0,3}$"
    return re.match(f"{nothing}|{kinds}", words_of(first_sentence(text))) is not None


def only_points(text: str) -> bool:
    """Recognise text that only points elsewhere, such as `See DECISIONS.md`."""
    return re.fullmatch(r"(?i)(?:see|vedi) (?:above|below|\S+\.md\W*)", text) is not None


def forbids(text: str) -> bool:
    """Tell whether a paragraph leads up to a list of what is not to be done, as `Do not add:` does."""
    last = words_of(re.split(r"[.;!] |\n", text)[-1])
    negative = r"(?:do not|dont|never|avoid|non)(?! forget| dimentic)\b|.*\b(?:out of scope|not to do)$"
    return text.rstrip("*_").endswith(":") and re.match(negative, last) is not None
