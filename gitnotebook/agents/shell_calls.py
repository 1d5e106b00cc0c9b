"""Tell which programs a shell command really calls. Every tool call loads this, so keep its imports light."""

import os
import re

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_HERE_DOCUMENT = r"""(?ms)<<-? *\\?['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)"""
# These only start the word that follows their own options.
_STARTERS = frozenset(("sudo", "time", "env", "xargs", "nohup", "nice", "timeout", "exec", "command", "npx", "bunx"))
_KEYWORDS = frozenset(("if", "then", "else", "elif", "do", "while", "until", "!", "{"))
_RUNNERS = (("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec"))
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()`", "\n"))
_LONGEST = 20_000
# A token is a here-document with the rest of its first line, a comment, a word, or what ends a call.
_TOKEN = (
    r"""(?ms)<<-? *\\?['"]?(?P<mark>\w+)['"]?(?P<rest>[^\n]*)\n(?P<body>.*?(?:^\s*(?P=mark)$|\Z))|#[^\n]*"""
    rf"""|(?P<word>(?:{_QUOTED}|\\.|<(?!<)|[^\s;&|()`<'"\\])+)|[;&|()`\n]"""
)
_RUNS_ITS_TEXT = frozenset(
    ("sh", "bash", "zsh", "dash", "eval", "ssh", "su", "watch", "psql", "mysql", "sqlite3", "redis-cli", "mongosh")
)
_ONLY_MENTION = frozenset(("grep", "egrep", "fgrep", "rg", "ag", "ack", "echo", "printf", "man", "which"))
_TAKE_TEXT = frozenset(("-m", "-am", "--message", "--body", "--title", "--description", "--grep"))
_ONLY_LOOK = _ONLY_MENTION | {
    "cat",
    "cd",
    "cut",
    "diff",
    "file",
    "head",
    "jq",
    "ls",
    "pwd",
    "sort",
    "tail",
    "tree",
    "wc",
}
_LOOKING_PAIRS = {
    *(("git", name) for name in ("blame", "diff", "grep", "log", "ls-files", "quaderno", "show", "status")),
    ("sed", "-n"),
}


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


def only_real_calls(command: str) -> str:
    """Blank out what a command only mentions: quoted text, here-documents, comments, messages and search patterns.

    Every other character keeps its place. Text that is handed to a shell, or to a database's client, is really run.
    """
    kept, call = list(command), list[str]()
    for token in re.finditer(_TOKEN, command):
        start, end = token.span()
        word = token["word"] or ""
        named = _without_starters(call)
        program = named[0].rpartition("/")[2] if named else ""
        is_run = any(each.rpartition("/")[2] in _RUNS_ITS_TEXT for each in call) and program not in _ONLY_MENTION
        if token["body"] is not None:
            is_piped_to_shell = re.search(r"\| *(?:sudo +)?(?:ba|z)?sh\b", token["rest"])
            start, is_mention, call = token.start("body"), not (is_run or is_piped_to_shell), []
        elif word:
            is_mention = not is_run and _is_mention(program, named, word)
            call.append(word)
        else:
            is_mention, call = token[0].startswith("#"), []
        if is_mention:
            kept[start:end] = "\0" * (end - start)
            # The shell runs these even between double quotes.
            for inner in re.finditer(r"\$\((?!cat <<)[^()]*\)", word if word.startswith('"') else ""):
                kept[start + inner.start() : start + inner.end()] = inner[0]
    return "".join(kept)


def _is_mention(program: str, call: list[str], word: str) -> bool:
    """Tell whether the next word of a call is text, and no part of what is run."""
    if not call or word.startswith(">") or call[-1] in (">", ">>"):
        return False
    if any(space in word for space in " \n") or (call[-1] in _TAKE_TEXT and program in ("git", "gh", "glab")):
        return True
    is_searching = program in _ONLY_MENTION or (program == "git" and call[1:2] in (["grep"], ["log"], ["quaderno"]))
    return is_searching and not word.startswith("-") and call[1:] != ["quaderno"]


def hides_status(command: str) -> bool:
    """Tell whether a part of a command can fail while the whole succeeds, as `pytest | tail` can."""
    goes_on = re.search(r"[|;\n]", re.sub(_QUOTED, "", command.strip()[:_LONGEST]))
    return goes_on is not None and may_write(command)


def may_write(command: str) -> bool:
    """Tell whether a command does more than look."""
    if ">" in command and re.search(r">(?!&|\s*/dev/null)", re.sub(_QUOTED, "", command[:_LONGEST])):
        return True
    calls = calls_in(command)
    return not all(call[0] in _ONLY_LOOK or call[0].isdigit() or tuple(call[:2]) in _LOOKING_PAIRS for call in calls)


def folders_of_plain_commits(command: str) -> list[str]:
    """List where a command runs a plain `git commit`, from where it starts. One that asks to be let through is none."""
    here, folders = ".", []
    for call in calls_in(command) if " commit" in command else []:
        if call[0] == "cd" and call[1:]:
            here = os.path.join(here, os.path.expanduser(call[1]))
        elif call[0] == "git":
            folder, rest = (os.path.join(here, *call[2:3]), call[3:]) if call[1:2] == ["-C"] else (here, call[1:])
            words = [word for word in rest if not word.startswith("-") and "=" not in word]
            if words[:1] == ["commit"] and not {"--no-verify", "-n", "--dry-run", "-h"}.intersection(rest):
                folders.append(folder)
    return folders
