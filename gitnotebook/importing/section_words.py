"""Recognise the words by which people's own headings and status marks name a section.

They go beyond the format's closed table.
"""

import re
from functools import cache
from typing import NamedTuple

from gitnotebook.importing.wording import first_sentence, unnumbered, word_count, words_of
from gitnotebook.model.vocabulary import TOOL_SECTIONS, section_named

TEXT = "text"  # This stands for a heading that only seems to name a section.
# These go from the plainest to the vaguest. A file's steps come from the first of these that it has.
NEXT_TIERS = ("next_steps", "next_session", "next_hint")

# The first that matches wins. Each is searched for as whole words, in the form that `words_of` gives.
_SECTION_WORDS = (
    (
        "next_steps",
        r"(?<!context for )next (?:\w+ ){0,2}(?:steps?|actions?|tasks?|priorit\w+|moves?|candidates?|todos?)"
        r"|(?:whats?|what is|what comes|(?:what )?to do|do this|up) next|next up|^next$"
        r"|first (?:tasks?|steps?|actions?)|immediate (?:actions?|tasks?|steps?)"
        r"|prossim[aeio] (?:pass[io]|azion[ei]|attività|step|task|moss[ae])|pass[io] successiv[io]"
        r"|(?:nächster?|naechster?) schritte?|(?:próximos?|siguientes?) pas+os?|prochaines? étapes?|следующие шаги"
        r"|следующий шаг|наступні кроки|(?:następne|kolejne) kroki|volgende stap(?:pen)?|nästa steg|bước tiếp theo"
        r"|sonraki adım(?:lar)?|langkah (?:selanjutnya|berikutnya)"
        r"|다음 ?(?:단계|작업|할 ?일|액션)\w*|\w*(?:次の|次に|下一步|接下来|接下來)\w*",
    ),
    (
        TEXT,
        r"files? (?:\w+ )?(?:modified|changed|created|touched|added|modificati|creati)|^files?$|commits?|commands?"
        r"|(?:key|modified|changed|new|important|relevant|reference) files|criteria|definition of done|metrics"
        r"|timeline|prerequisites|references|table of contents|context for|how to (?!resume|continue|pick)\w+"
        r"|not an? (?:problem|issue|bug)|non (?:è|sono) (?:un )?problem[ai]|(?:non|not) goals?|^what worked"
        r"|^\w+ date$",
    ),
    (
        "next_session",
        r"^next|start here|starting point|(?:how|where) to (?:resume|continue|start|pick up)|picks? up"
        r"|continue (?:from )?here|resum\w+ (?:instructions?|point|here|work|steps|from)|to (?:resume|continue)"
        r"|priorities|action (?:items|plan)|(?:da )?dove (?:ripartire|riprendere)"
        r"|(?:come|per) (?:riprendere|ripartire|continuare)|prossima sessione|^priorità$|^prossim[aeio]$|次回\w*"
        r"|다음 세션\w*",
    ),
    (
        "next_hint",
        r"next(?: \w+)? (?:session|agent|time|developer)|next$|resume|when you (?:come back|return)|upcoming"
        r"|^recommendations$|^what to do|^cosa fare|\w+ing (?:on |up )?next|to \w+ (?:on |up )?next|priority order"
        r"|(?:proposed|recommended|suggested) (?:\w+ ){0,2}(?:sequence|order|plan|actions?|steps?)"
        r"|(?:way|path) forward|(?:going|moving) forward$|^your (?:task|job)$|^immediate priority$"
        r"|\w*(?:后续|後續|今後)\w*",
    ),
    (
        "completed",
        r"(?:resolved|fixed|closed|solved) (?:issues|bugs|problems|blockers)|(?:issues|bugs|problems|blockers) "
        r"(?:resolved|fixed|closed|solved)|problemi risolti",
    ),
    (
        "problems",
        r"(?:not|isnt|doesnt|didnt|did not|does not) work\w*|failed (?:approaches|attempts)|what failed|dead ends"
        r"|(?:blockers|challenges) encountered|blockers (?:and )?gotchas|non (?:funziona|ha funzionato)",
    ),
    ("blocked", r"blocked|blockers?|blocking|waiting (?:on|for)|bloccat[aeio]|blocchi|bloccanti|in attesa"),
    (
        "decisions",
        r"(?<!open )(?<!pending )decisions?|decided|decision[ei](?! aperte| da)|scelte|entscheidungen|decisiones"
        r"|décisions|decisões|결정\w*|\w*(?:決定|决策)\w*",
    ),
    (
        "pending",
        r"pending(?: decisions?)?|in progress|in flight|ongoing|queued?|todos?|to do|remaining|remains|outstanding"
        r"|backlog|roadmap|wip|(?:not|isnt) (?:yet )?(?:done|started|finished|completed?|implemented|built)|unfinished"
        r"|incomplete|planned|(?:whats|what is|work) left|left to \w+|needs? to be done|follow ups?|future|deferred"
        r"|long term(?: vision)?|tech\w* debt|open (?:\w+ ){0,2}(?:items?|tasks?|questions?|issues?|work|threads?"
        r"|decisions?|points?)|^(?:open|work|now)$|(?:current|active) (?:work|tasks?"
        r"|focus)|^(?:key )?tasks$|working on|da (?:fare|completare|finire)|in (?:corso|sospeso)|(?:questioni|domande"
        r"|punti|attività|decisioni) apert[ei]|non (?:finit|fatt|completat)[aeio]|cosa (?:manca"
        r"|resta)|offene? \w+|pendientes?|pendências|à faire|미완\w*|남은 \w+|진행 중|\w*(?:未完|待办|残タスク|進行中"
        r"|进行中)\w*",
    ),
    (
        "risks",
        r"risks?|rischio?|concerns|caveats|warnings|watch out|risiken|riesgos|risques|주의\w*"
        r"|\w*(?:注意|风险|リスク)\w*",
    ),
    (
        "problems",
        r"issues|problems?|bugs|gotchas|pitfalls|limitations|gaps|broken|problem[aie]|problemas|trappole|criticità"
        r"|\w*(?:문제|이슈|問題|问题|課題)\w*",
    ),
    (
        "completed",
        r"completed|done|finished|accomplish\w+|achieve\w+|shipped|delivered|implemented"
        r"|what (?:works|changed|i did|we did)|(?:whats|what is) working"
        r"|what (?:\w+ ){1,2}(?:built|changed|added|fixed)|(?:recent|earlier|latest) (?:changes|work)|changes made"
        r"|whats complete|fatt[aeio]|completat[aeio]|finit[aeio]|lavoro svolto|cosa funziona|modifiche recenti"
        r"|erledigt|completad[ao]s?|concluídos?|terminé|완료\w*|\w*(?:完了|已完成)\w*",
    ),
    ("goals", r"goals?|objectives?|mission|obiettiv[io]|ziele?|objetivos?|objectifs?|목표|目標|目标"),
    ("constraints", r"constraints?|invariants|guardrails|non negotiables?|hard rules|vincol[io]|restricciones|제약\w*"),
    (
        "summary",
        r"summary|overview|tl dr|tldr|(?:current|project|overall) (?:\w+ )?(?:state|status|situation)|^state$|snapshot"
        r"|^(?:last|latest|this) session$|where (?:we are|things stand|we left off)|riepilogo|riassunto|sintesi"
        r"|in (?:una riga|breve)|^stato|situazione|zusammenfassung|aktueller stand|resumen|resumo|estado a[c]?tual"
        r"|요약|현재 상태|최신 작업|概要|現状|当前状态",
    ),
)
# These words qualify a heading without making it about anything in particular.
_FILLER = re.compile(
    r"\b(?:the|a|an|of|for|in|and|or|to|on|this|that|our|my|we|i|is|are|was|were|has|been|what|whats|known|key|primary"
    r"|main|major|critical|important|current|currently|active|immediate|immediately|recommended|suggested|proposed"
    r"|exact|top|first|high|highest|medium|low|lower|short|near|mid|long|term|now|later|future|soon|then|next|optional"
    r"|urgent|nice|have|must|should|could|priority|order|today|week|session|sprint|phase|made|taken|tasks?|items?"
    r"|steps?|work|list|still|needs|attention|you|other|open|i|il|la|le|di|e|ed|per|cosa|priorità|alta|media|bassa"
    r"|subito|dopo|ordine|prese|noti|aperti|sessione|questa|p?\d+)\b"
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
_NOT_NEXT = re.compile(r"(?i)\bnext(?:\.\w+| js|-auth|-intl)\b")
_MOST_WORDS = 7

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


class SectionGuess(NamedTuple):
    """`is_plain` says that the heading names the section and nothing else, as `Known issues` does and `Fix the login
    issues` does not.
    """

    section: str = ""
    is_plain: bool = False


def remark_in(heading: str) -> str:
    """Return what follows a colon, a dash or a bracket."""
    found = _REMARK.search(unnumbered(heading))
    return found[0].strip(" :—–-") if found else ""


@cache
def guess_section(heading: str) -> SectionGuess:
    """Guess which section a heading names.

    The name counts before a remark after it, and a remark in brackets only hints at what comes next.
    """
    name = _REMARK.sub("", unnumbered(heading))
    if known := section_named(name):
        return SectionGuess(TEXT if known in TOOL_SECTIONS else known, True)
    by_name = _guess_from(name)
    before_brackets = _guess_from(re.sub(r"\(.*", "", heading))
    by_whole = _guess_from(heading)
    if by_name.section == "pending" and before_brackets.section in NEXT_TIERS:
        return before_brackets
    if by_whole.section in NEXT_TIERS:
        by_whole = SectionGuess(NEXT_TIERS[-1])
    return next((guess for guess in (by_name, before_brackets, by_whole) if guess.section), SectionGuess())


def _guess_from(text: str) -> SectionGuess:
    """Look for a section's words in a text.

    A long heading is a sentence, in which a word such as `issues` names nothing.
    """
    words, is_long = words_of(_NOT_NEXT.sub("", text)), word_count(text) > _MOST_WORDS
    for section, pattern in _SECTION_WORDS:
        rest, found = re.subn(rf"(?<!\w)(?:{pattern})(?!\w)", "", words)
        if found and is_long:
            return SectionGuess(NEXT_TIERS[-1] if section in NEXT_TIERS else "")
        if found:
            return SectionGuess(section, is_generic(rest))
    return SectionGuess()


def is_generic(heading: str) -> bool:
    """Tell whether a heading only groups items, as `Priority 1: Immediate` does."""
    return not _FILLER.sub("", words_of(re.sub(r"\(.*?\)", "", heading))).strip()


def announces_steps(heading: str) -> bool:
    """Recognise a heading such as `Next steps for the parser`, which is no part of whatever section it stands in."""
    before, *after = re.split(r"next (?:steps?|actions|tasks)\b|prossimi passi", words_of(heading))
    return bool(after) and is_generic(before)


def is_counted(heading: str) -> bool:
    """Recognise a heading with a noun and a number, such as `Issue 2: The pool hangs`."""
    counted = r"(?:priority|priorità|step|passo|task|issue|bug|problema?|decisione?|option|adr|[pd]) ?\d+ \w"
    return re.match(counted, words_of(heading)) is not None and not is_generic(heading)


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
