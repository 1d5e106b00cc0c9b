"""What is taken out of a transcript's text before it is stored: secrets, our own briefings and the hosts' additions."""

import re

from gitnotebook.credentials import MASK, masked
from gitnotebook.history.requests import NOT_THE_USERS
from gitnotebook.text import clip, printable

_EXAMINED_AT_EACH_END = 16_000
_INJECTED = re.compile(
    r"<(hook_context|system-reminder|ide_opened_file|ide_selection)>(?:.*?</\1>|(?=QUADERNO ).*)"
    r"|QUADERNO [^\n|]{1,200} \| [^\n]*(?=\n)(?:.*?\nBefore stopping: [^\n]*(?:\nLeft out: [^\n]*)?|.*)",
    re.DOTALL,
)
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])")
# In a JSON file or a numbered listing, more than white space stands between a key's lines.
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.{0,10000}?-----END [A-Z ]*-----", re.DOTALL)
_HOSTS_OWN = (
    *NOT_THE_USERS,
    *("<bash-", "<user_instructions", "<user_shell_command", "<turn_aborted", "<skill>", "<subagent_notification"),
    "System: Please continue.",
)


def _both_ends(text: str) -> str:
    if len(text) <= 2 * _EXAMINED_AT_EACH_END:
        return text
    # Half a secret would not be known for one, so the words that the cuts fall in go too.
    head, tail = text[:_EXAMINED_AT_EACH_END], text[-_EXAMINED_AT_EACH_END:]
    return head[: -len(re.split(r"[^!-~]", head[-500:])[-1]) or None] + "\n…\n" + re.sub(r"^[!-~]*", "", tail)


def redacted(text: str) -> str:
    """Safe to store and to print. Shorten it only afterwards."""
    text = _TERMINAL_CODES.sub("", _INJECTED.sub("", _both_ends(text)))
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
    return masked(_PRIVATE_KEY.sub(MASK, text)).strip()


def typed_by_the_user(parts: list[str]) -> str:
    """A message without the parts that a host or a hook put in the user's mouth."""
    texts = (_INJECTED.sub("", _both_ends(part)).strip() for part in parts)
    return "\n".join(text for text in texts if text and not text.startswith(_HOSTS_OWN))


def in_brief(text: str, limit: int) -> str:
    return clip(" ".join(text.split()), limit)
