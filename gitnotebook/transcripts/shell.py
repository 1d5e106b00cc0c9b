"""What can be told of a shell command from its words."""

import os
import re
import shlex
from functools import lru_cache
from itertools import pairwise

_LOOKING = frozenset(
    """[ ack ag cat cd cmp diff du echo fd file find grep head jq less ls nl printf ps pwd rg sleep stat tail test tree
    true type wc which""".split()  # noqa: SIM905
)
_LOOKING_PAIR = re.compile(
    r"git (?:-C \S+ |--no-pager )*(?:status|diff|log|show|grep|blame|ls-files|rev-parse)\b|sed -n"
)
_OUR_READERS = re.compile(r"git[ -]quaderno (?:boot|state|log|show|why|search|transcript|note (?:list|match))\b")
_MOVE_FIRST = re.compile(r"""^cd ("[^"]*"|'[^']*'|[^\s;&]+) *(?:&&|;)\s*""")
_PAGER = re.compile(r"(?:\| *(?:tail|head|tee)\b[^|;&\n]*)+$")
_LAUNCHER = re.compile(r"^(?:(?:\w+=\S*|sudo|env|time|timeout \S+|npx|(?:uv|poetry) run|\S*python[\d.]* -m) +)+")
# With one of these, a command that passes has not done the job that failed.
_EVASIONS = re.compile(r"-h|--(?:help|version|dry-run|collect-only|co|list|no-run|ignore.*|deselect.*|exclude.*)")
_COMMITTING = re.compile(r"\bgit(?: -[Cc] \S+| --\S+)*(?:[ -]quaderno)? (?:commit|cherry-pick|revert)\b(?!-)")
_HERE_DOCUMENT = re.compile(r"""(?s)"\$\(cat <<-?'?(\w+)'?\n(.*?)\n\s*\1\s*\)\"""")


def hides_status(command: str) -> bool:
    """Say whether a command ends in something like `| tail`, whose exit status replaces the command's own."""
    return _PAGER.search(command) is not None and "pipefail" not in command


def only_looks(command: str) -> bool:
    """Say whether a command changes nothing and builds nothing, like `ls` or `git diff`."""
    bare = re.sub(r"""'[^']*'|"[^"]*"|\d?> ?(?:&\d|/dev/null)""", "", command)
    steps = [step.strip() for step in re.split(r"[;&|\n]+", bare) if step.strip()]
    return ">" not in bare and all(
        step.split()[0] in _LOOKING or _LOOKING_PAIR.match(step) or _OUR_READERS.match(step) for step in steps
    )


def without_plumbing(command: str) -> str:
    """Take off the `cd` to where they already are, and the `| tail`, that agents put round many a command."""
    if folder_of(command).startswith("/"):
        command = _MOVE_FIRST.sub("", command)
    return _PAGER.sub("", command).replace(" 2>&1", "").strip()


def folder_of(command: str) -> str:
    """Return the folder to which a command moves first, or an empty string if it stays."""
    found = _MOVE_FIRST.match(command)
    return found[1].strip("'\"").rstrip("/") if found else ""


def jobs_done_by(command: str) -> set[tuple[str, ...]]:
    """Return the jobs that passed if this command did. When a chain of `&&` passes, so does each of its links."""
    links = command.split(" && ") if not re.search(r"[;\n]|\|\|", command) else []
    return set(map(job_of, [command, *links]))


@lru_cache(maxsize=1024)
def job_of(command: str) -> tuple[str, ...]:
    """Reduce a command to its job, which is the same whatever the options, environment, launcher or plumbing."""
    bare = _LAUNCHER.sub("", _MOVE_FIRST.sub("", without_plumbing(command)))
    program, *words = bare.split() or [""]
    operands = (word for word in words if not word.startswith("-") or _EVASIONS.fullmatch(word))
    without_version = re.sub(r"(?<=[a-z])[\d.]+$", "", os.path.basename(program))
    return without_version, *operands


def wider_job(job: tuple[str, ...]) -> tuple[str, ...]:
    """Widen a run of some tests to a run of them all. Any other job is returned as it is."""
    if not any("test" in word and "/" not in word and "." not in word for word in job[:3]):
        return job
    return job[0], *(word for word in job[1:] if not re.search(r"/|::|\.\w+$", word))


def may_commit(command: str) -> bool:
    return _COMMITTING.search(command) is not None


def quiet_commit_subject(command: str) -> str:
    """Return the subject of a commit that printed none, if the command's exit status was the commit's."""
    command = _HERE_DOCUMENT.sub(lambda found: shlex.quote(found[2]), command)
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return ""
    starts = (at for at, word in enumerate(words) if word == "commit" and "git" in words[:at])
    rest = words[next(starts, len(words)) :]
    if {";", "||", "|", "--dry-run"} & set(rest):
        return ""
    messages = (text for flag, text in pairwise(rest) if re.fullmatch(r"-[a-z]*m|--message", flag))
    return next(messages, "").strip().partition("\n")[0]
