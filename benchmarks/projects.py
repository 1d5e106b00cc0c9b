"""Scratch projects of any size for speed.py, made quickly with `git fast-import`."""

import time
from typing import NamedTuple

NOTES = 300
# Older handovers come many to a commit, or making the project would take longer than measuring it.
ONE_TO_A_COMMIT = 100
HANDOVER = """\
---
started: {started}
author: dev
agent: claude-code
session: s{session:09}
branch: main
---
## Summary
Step {number} of the uploader is done. It now retries with jitter, and the `Retry-After` header is parsed.

## Completed
- Handle case {previous} of the gateway's errors [q:a{previous:07}]

## Pending
- Handle case {number} of the gateway's errors [q:a{number:07}]
  - Context: the parser is in `upload/headers.py`; its test is written and skipped.
{occasional}
## Next steps
1. Unskip `test_case_{number}`.
2. Run the load test.
"""
OCCASIONAL = """
## Decisions
- Cap the retries of route {number} at five [q:d{number:07}]
  - Why: the gateway gives up after 60 s.

## Problems
- The mock server hung in case {number}
  - Tried: a longer timeout.
  - Fix: one port for each worker.
"""
NOTE = """\
---
kind: bug
paths: ['module{number}/']
commands: ['deploy-{number} .*--force']
---
# Patch the sleep of module {number}, not time.sleep

The pool hung for a minute, and the test passed anyway.
"""


class Size(NamedTuple):
    handovers: int
    is_archived: bool = False
    commits: int = 0
    files: int = 0
    in_one_commit: bool = False
    worktrees: int = 0
    branches: int = 0


def handover(number, moment):
    text = HANDOVER.format(
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment)),
        session=number // 4,
        number=number,
        previous=number - 1,
        occasional=OCCASIONAL.format(number=number) if number % 4 == 0 else "",
    )
    return f".quaderno/handovers/{time.strftime('%Y-%m-%d-%H%M%S', time.gmtime(moment))}-step-{number}.md", text


def _commit(moment, message, files, ref="refs/heads/main", start=""):
    def data(text):
        return f"data {len(text.encode())}\n{text}\n"

    changes = "".join(f"M 100644 inline {path}\n{data(text)}" for path, text in files.items())
    return f"commit {ref}\ncommitter dev <dev@example.com> {moment} +0000\n{data(message)}{start}{changes}"


def history(size, one_to_a_commit=ONE_TO_A_COMMIT):
    """The stream for `git fast-import`. Every note's paths match a file, and a quarter of the handovers decide."""
    start = int(time.time()) - 600 * size.handovers - size.commits - 3600
    for number in range(size.commits):
        yield _commit(start + number, f"Early work {number}", {"upload.py": f"STEP = -{number}\n"})
    start += size.commits
    files = {".quaderno/config.toml": "format = 1\n", ".quaderno/MANUAL.md": "Run `make test`, never bare pytest.\n"}
    files |= {f"vendor/{number // 100}/{number}.py": "pass\n" for number in range(size.files)}
    for number in range(1, NOTES + 1):
        files[f".quaderno/notes/{number:04}-a1b2-note.md"] = NOTE.format(number=number)
        files[f"module{number}/code.py"] = "pass\n"
    for number in range(1, size.handovers + 1):
        path, text = handover(number, start + 600 * number)
        files |= {path: text, "upload.py": f"STEP = {number}\n"}
        ends_a_commit = number % 100 == 1 or number > size.handovers - one_to_a_commit
        if number in (1, size.handovers) or (ends_a_commit and not size.in_one_commit):
            yield _commit(start + 600 * number, f"Step {number}", files)
            files = {}
    refs = [f"refs/heads/work-{number}" for number in range(size.worktrees)]
    refs += (f"refs/remotes/origin/topic-{number}" for number in range(size.branches))
    for at, ref in enumerate(refs):
        # Each branch has a handover that decides, a note and some code of its own.
        number, moment = 4 * (size.handovers + NOTES + at), int(time.time()) - 1800 + at
        path, text = handover(number, moment)
        files = {path: text, f"module{number}/code.py": "pass\n"}
        files[f".quaderno/notes/{number:04}-a1b2-note.md"] = NOTE.format(number=number)
        yield _commit(moment, f"Step {number}", files, ref, "from refs/heads/main\n")
