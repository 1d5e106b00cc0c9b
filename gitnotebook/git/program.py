"""Starting the git program."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gitnotebook.errors import GitError
from gitnotebook.git.process import Process

if TYPE_CHECKING:
    import subprocess

OLDEST_GIT = (2, 34)

# Our own calls take no optional lock, treat a path as a path, and answer in one piece.
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_FLUSH": "0"}
# Older gits know only the second.
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# Each of these overrides what we ask for on the command line.
_OVERRIDES = ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS")
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def _environment(may_fetch: bool) -> dict[bytes, bytes]:
    ours = {**_QUIET, **({} if may_fetch else _NO_FETCHING)}
    ours |= {name: os.path.abspath(os.environ[name]) for name in _LOCATIONS if os.environ.get(name)}
    environment = {**os.environb, **{os.fsencode(name): os.fsencode(value) for name, value in ours.items()}}
    for name in _OVERRIDES:
        environment.pop(name.encode(), None)
    return environment


def start(folder: str, arguments: Sequence[str], may_fetch: bool = False) -> Process:
    words = (word.encode(errors="surrogateescape") for word in arguments)  # as `run` decodes its output
    try:
        return Process([b"git", b"-C", os.fsencode(folder), *words], _environment(may_fetch))
    except FileNotFoundError as error:
        raise GitError("cannot run git: git was not found", "Install git and put it on PATH.") from error


def run(folder: str, *arguments: str, stdin: str = "", ok: Sequence[int] = (0,), may_fetch: bool = False) -> str:
    """Git's output. Bytes that are not UTF-8 survive as surrogates, so that paths can be handed back."""
    with start(folder, arguments, may_fetch) as process:
        output, errors = process.communicate(stdin.encode(errors="surrogateescape"))
    if process.status not in ok:
        failure = GitError(errors.decode(errors="replace").strip() or f"git exited with status {process.status}")
        failure.output = output.decode(errors="surrogateescape")
        raise failure
    return output.decode(errors="surrogateescape")


def run_for_user(
    folder: str, *arguments: str, capture: bool = False, variables: Mapping[str, str] | None = None
) -> "subprocess.CompletedProcess[str]":
    """Run git as the user would have: their environment, their pathspecs and, unless captured, their terminal."""
    import subprocess

    return subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env={**os.environ, **(variables or {})},
        capture_output=capture,
        encoding="utf-8",
        errors="surrogateescape",
        check=False,
    )


def open_editor(folder: str, path: str) -> None:
    import subprocess

    editor = run(folder, "var", "GIT_EDITOR").strip()
    # The setting is a shell command, as git defines it; the path stays an argument.
    status = subprocess.run(["sh", "-c", f'{editor} "$@"', editor, path], check=False).returncode
    if status:
        raise GitError(f"the editor ({editor}) exited with status {status}", "Choose another in git's core.editor.")
