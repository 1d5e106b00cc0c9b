"""What is taken out of a transcript's text before it is stored: secrets, our own briefings and the hosts' additions."""

import re

from gitnotebook.credentials import masked
from gitnotebook.credentials.home import without_home
from gitnotebook.text import clip, printable
from gitnotebook.transcripts.last_request import NOT_THE_USERS

# It stands where the middle of a long text was dropped before masking. No text holds this character otherwise.
CUT = "\ufdd0"
_EXAMINED_AT_EACH_END = 16_000
_BESIDE_A_CUT = 400
_INJECTED = re.compile(
    r"<(hook_context|system-reminder|ide_opened_file|ide_selection)>(?:.*?</\1>|(?=QUADERNO ).*)"
    r"|QUADERNO [^\n|]{1,200} \| [^\n]*(?=\n)(?:.*?\nBefore stopping: [^\n]*(?:\nLeft out: [^\n]*)?|.*)",
    re.DOTALL,
)
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])")
_HOSTS_OWN = (
    *NOT_THE_USERS,
    *("<bash-", "<user_instructions", "<user_shell_command", "<turn_aborted", "<skill>", "<subagent_notification"),
    "System: Please continue.",
)


def both_ends(text: str) -> str:
    if len(text) <= 2 * _EXAMINED_AT_EACH_END:
        return text
    # Half a secret would not be known for one, so the words that the cuts fall in go too.
    head, tail = text[:_EXAMINED_AT_EACH_END], text[-_EXAMINED_AT_EACH_END:]
    return head[: -len(re.split(r"[^!-~]", head[-500:])[-1]) or None] + CUT + re.sub(r"^[!-~]*", "", tail)


def _away_from_cuts(text: str) -> str:
    """A cut may have parted a secret from its label or its closing quote, so what stands near one goes too."""
    first, *others = text.split(CUT)
    if not others:
        return text
    middles = [part[_BESIDE_A_CUT:-_BESIDE_A_CUT] for part in others[:-1]]
    return "\n…\n".join([first[:-_BESIDE_A_CUT], *middles, others[-1][_BESIDE_A_CUT:]])


def redacted(text: str) -> str:
    """Safe to store and to print. Shorten it only afterwards."""
    text = _TERMINAL_CODES.sub("", _INJECTED.sub("", both_ends(text)))
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
    return _away_from_cuts(masked(text)).strip()


def typed_by_the_user(parts: list[str]) -> str:
    """A message without the parts that a host or a hook put in the user's mouth."""
    texts = (_INJECTED.sub("", both_ends(part)).strip() for part in parts)
    return "\n".join(text for text in texts if text and not text.startswith(_HOSTS_OWN))


def in_brief(text: str, limit: int) -> str:
    """Joining a text's lines can put a value beside the word that makes it a secret."""
    return clip(without_home(masked(" ".join(text.split()))), limit)
