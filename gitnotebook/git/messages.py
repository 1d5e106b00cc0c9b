"""Commit messages and their trailers, by git's rules."""

import os
import re
from collections.abc import Sequence

from gitnotebook.git.repository import Repository

_SCISSORS = " " + "-" * 24 + " >8 " + "-" * 24
_AUTO_COMMENT_MARKS = "#;@!$%^&|:"


def read_message(path: str) -> str:
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        return file.read()


def write_message(path: str, message: str) -> None:
    # If this fails git goes on, and must not find half a message.
    with open(f"{path}.new", "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.write(message)
    os.replace(file.name, path)


def _split_at_scissors(message: str) -> tuple[str, str]:
    """The second part starts with the scissors line, and is empty if there is none."""
    found = message.find(_SCISSORS + "\n")
    line = len(message) if found < 0 else message.rfind("\n", 0, found) + 1
    return message[:line], message[line:]


def strips_comments(repository: Repository, typed_mode: str, editor_opens: bool) -> bool:
    """People who start their subjects with `#22` choose a cleanup mode that keeps such lines."""
    mode = typed_mode or repository.setting("commit.cleanup") or "default"
    return mode == "strip" or (mode == "default" and editor_opens)


def _knows_comment_string(repository: Repository) -> bool:
    """Since 2.45 it is another name for core.commentChar, and the later of the two wins. Older gits ignore it."""
    return bool(repository.setting("core.commentstring")) and repository.git_version >= (2, 45)


def comment_mark(repository: Repository, message: str) -> str:
    """What starts a comment in a message that went through the editor."""
    mark = repository.setting("core.commentchar", *["core.commentstring"] * _knows_comment_string(repository)) or "#"
    if mark != "auto":
        return mark
    above, below = _split_at_scissors(message)
    last = (below or above.rstrip().rpartition("\n")[2])[:1]
    return last if last and last in _AUTO_COMMENT_MARKS else "#"


def clean_message(message: str, comment: str) -> str:
    """The message as git will store it. With no editor there is no comment mark: `-m '#22 x'` is a subject."""
    lines = _split_at_scissors(message)[0].split("\n")
    kept = (line.rstrip() for line in lines if not (comment and line.startswith(comment)))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip("\n")


def trailer_values(message: str, key: str) -> list[str]:
    """Found on any line, because a squash buries trailers in the body, where git's own parser does not look."""
    prefix = key.lower() + ":"
    lines = (line.strip() for line in message.split("\n"))
    return [line[len(prefix) :].strip() for line in lines if line[: len(prefix)].lower() == prefix]


def without_trailers(message: str, *keys: str, keep: Sequence[str] = ()) -> str:
    def stays(line: str) -> bool:
        key, colon, value = line.partition(":")
        return not (colon and key.lower() in map(str.lower, keys)) or value.strip() in keep

    return "\n".join(filter(stays, message.split("\n")))


def with_trailers(repository: Repository, message: str, trailers: Sequence[str], comment: str) -> str:
    separators = ":" + repository.setting("trailer.separators")
    # Git skips comments to find the end of the message, so with no editor it is given a mark that no line starts with.
    mark = comment or "\x01"
    above, below = _split_at_scissors(message)
    with_them = repository.git(
        *("-c", f"trailer.separators={separators}", "-c", f"core.commentChar={mark}"),
        *("interpret-trailers", "--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add"),
        *(f"--trailer={trailer}" for trailer in trailers),
        stdin=above if above.endswith("\n") else above + "\n",
    )
    return with_them + below
