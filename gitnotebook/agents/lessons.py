"""Give each lesson at the moment it applies. This runs before every tool call, so it usually starts no git."""

import os
import re
import time

from gitnotebook.agents.trigger_file import read_lessons
from gitnotebook.hosts.common.hook_events import Answer, HookEvent
from gitnotebook.local.agent_sessions import AgentSession
from gitnotebook.model.path_rules import rules_match
from gitnotebook.model.regexes import searches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    Lesson = dict[str, Any]

SHOWN = "shown"
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_RECORDING = rf"""\bgit[ -](?:quaderno (?:note|handover|commit)|commit)\b(?:{_QUOTED}|[^'";&|\n])*"""
_AT_A_TIME = 3
_LONGEST_TEXT = 20_000
_EACH_PATTERN = 0.25
_ALL_PATTERNS = 2.0


def _by_regex(lessons: "list[Lesson]", trigger: str, text: str) -> "Iterator[Lesson]":
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT // 2] + "\n" + text[-_LONGEST_TEXT // 2 :]
    deadline = time.monotonic() + _ALL_PATTERNS
    for lesson in lessons:
        for literal, pattern in lesson.get(trigger, ()):
            if literal in text and time.monotonic() < deadline and searches(pattern, text, _EACH_PATTERN):
                yield lesson
                break


def _by_path(lessons: "list[Lesson]", paths: list[str]) -> "Iterator[Lesson]":
    return (lesson for lesson in lessons if any(rules_match(lesson["paths"], path) for path in paths))


def _as_context(opening: str, texts: list[str]) -> Answer | None:
    return Answer("context", "\n".join([opening, *texts])) if texts else None


class Lessons:
    """Give each lesson once until the next compaction, to the session and to each of its subagents."""

    def __init__(self, root: str, git_dir: str, event: HookEvent) -> None:
        self._root, self._git_dir, self._event = root, git_dir, event

    def _is_new(self, key: str) -> bool:
        session = AgentSession.named(self._git_dir, self._event.session)
        return session.first_time(SHOWN, f"{self._event.subagent} {key}")

    def _unseen(self, matching: "Iterable[Lesson]") -> list[str]:
        texts: list[str] = []
        for lesson in matching:
            if len(texts) < _AT_A_TIME and self._is_new(lesson["key"]):
                texts.append(lesson["text"])
        return texts

    def before_command(self) -> Answer | None:
        """Deny a command once if a lesson is about it.

        A denial reaches the model in time, whereas context would come only with the command's result.
        """
        command = self._event.command
        if " commit" in command or "quaderno " in command:
            # To write about a command, in a message or a note, is not to run it.
            command = re.sub(_RECORDING, lambda found: re.sub(_QUOTED, "''", found[0]), command)
        matching = list(_by_regex(read_lessons(self._root, self._git_dir), "commands", command))
        texts = self._unseen(matching) if matching and self._is_new(f"command {self._event.command}") else []
        opening = "The project's notebook has a lesson about this command, so it was held back once."
        closing = "If the command is still the right one, the same call will go through."
        return Answer("deny", "\n".join([opening, *texts, closing])) if texts else None

    def about_edit(self) -> Answer | None:
        located = (os.path.realpath(os.path.join(self._event.folder, path)) for path in self._event.edited)
        paths = [path.removeprefix(self._root + os.sep) for path in located if path.startswith(self._root + os.sep)]
        texts = self._unseen(_by_path(read_lessons(self._root, self._git_dir), paths)) if paths else []
        return _as_context("The project's notebook says this of the file being edited:", texts)

    def about_failure(self) -> Answer | None:
        texts = self._unseen(_by_regex(read_lessons(self._root, self._git_dir), "errors", self._event.failure))
        return _as_context("The project's notebook has met this error before:", texts)
