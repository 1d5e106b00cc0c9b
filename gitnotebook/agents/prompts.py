"""Keep what the user types in a session, so that it outlives a compaction or a crash. It stays in this clone."""

from gitnotebook.agents.stated_rules import rules_stated_in
from gitnotebook.local.agent_sessions import PROMPTS, STATED_RULES, AgentSession
from gitnotebook.search.tasks import is_small_talk
from gitnotebook.text import clip
from gitnotebook.transcripts.last_request import LONGEST_REQUEST, users_words

_LATEST_KEPT = 10
_RULES_KEPT = 20


def remember_prompt(session: AgentSession, prompt: str) -> str:
    """Keep a prompt if the user typed it, and return it with its secrets masked."""
    text = users_words(prompt)
    if not text:
        return ""
    kept = [*(session.get(PROMPTS) or []), {"text": clip(text, LONGEST_REQUEST), "is_task": not is_small_talk(text)}]
    # Of the small talk only the very last is worth keeping, and the first task is never let go.
    first, *later = [each for each in kept[:-1] if each["is_task"]] + kept[-1:]
    session.put(PROMPTS, [first, *later[-_LATEST_KEPT:]])
    if stated := rules_stated_in(text):
        session.put(STATED_RULES, list(dict.fromkeys([*(session.get(STATED_RULES) or []), *stated]))[-_RULES_KEPT:])
    return text
