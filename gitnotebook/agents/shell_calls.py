"""Tell which programs a shell command really calls. Every tool call loads this, so keep its imports light."""

import re

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_HERE_DOCUMENT = r"""(?ms)<<-? *\\?['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)"""
# These only start the word that follows their own options.
_STARTERS = frozenset(("sudo", "time", "env", "xargs", "nohup", "nice", "timeout", "exec", "command", "npx", "bunx"))
_KEYWORDS = frozenset(("if", "then", "else", "elif", "do", "while", "until", "!", "{"))
_RUNNERS = (("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec"))
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()`", "\n"))
_LONGEST = 20_000


def calls_in(command: str) -> list[list[str]]:
    """List each call as its program's name and its arguments. What is quoted or in a here-document is left out."""
    command = command[:_LONGEST].replace("\\\n", " ")
    if "<<" in command:
        command = re.sub(_HERE_DOCUMENT, r"\2", command)
    if "'" in command or '"' in command:
        command = re.sub(_QUOTED, "''", command)
    calls = (_without_starters(line.split()) for line in command.translate(_SEPARATORS).split("\n"))
    return [[words[0].rpartition("/")[2], *words[1:]] for words in calls if words and not words[0].startswith("#")]


def _without_starters(words: list[str]) -> list[str]:
    start = 0
    while start < len(words):
        word, pair = words[start], tuple(words[start : start + 2])
        if pair in _RUNNERS or (word.rpartition("/")[2].startswith("python") and pair[-1] == "-m"):
            start += 2
        elif word in _STARTERS or word in _KEYWORDS or "=" in word or (start and word[0] in "-0123456789"):
            start += 1
        else:
            break
    return words[start:]
