"""CPU time of the hooks and of `boot`, as a multiple of `python -c pass` measured in the same run.

The checkout is installed into a fresh virtualenv first, so that the figures are those of a user's install.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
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


class Bench:
    def __init__(self, scratch, handovers, notes):
        self.scratch = scratch
        self.repo = scratch / "project"
        self.python = scratch / "venv/bin/python"
        subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
        subprocess.run([self.python, "-m", "pip", "install", "--quiet", PROJECT], check=True, stderr=subprocess.DEVNULL)
        # Python 3.11 puts setuptools in a virtualenv, which slows every start and so would flatter the ratios.
        uninstall = [self.python, "-m", "pip", "uninstall", "--quiet", "--yes", "setuptools"]
        subprocess.run(uninstall, check=True, stderr=subprocess.DEVNULL)
        (scratch / ".gitconfig").write_text(
            "[user]\nname = dev\nemail = dev@example.com\n[maintenance]\nauto = false\n"
        )
        path = os.pathsep.join([str(self.python.parent), os.environ["PATH"]])
        self.environment = {"HOME": str(scratch), "PATH": path, "GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8"}
        self.fill(handovers, notes)

    def cpu(self, *command, folder=None):
        """Seconds of user and system time, in the command and everything that it started."""
        process = subprocess.Popen(command, cwd=folder or self.repo, env=self.environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            raise SystemExit(f"{command} failed")
        return usage.ru_utime + usage.ru_stime

    def fill(self, handovers, notes):
        self.repo.mkdir()
        self.cpu("git", "init", "-q", "-b", "main")
        self.cpu("git", "quaderno", "init")
        (self.repo / ".quaderno/notes").mkdir()
        for number in range(1, notes + 1):
            (self.repo / f".quaderno/notes/{number:04}-aaaa-note.md").write_text(NOTE.format(number=number))
        for number in range(1, handovers):
            moment = time.gmtime(time.time() + number)
            text = HANDOVER.format(
                started=time.strftime("%Y-%m-%dT%H:%M:%SZ", moment),
                session=number // 4,
                number=number,
                previous=number - 1,
                occasional=OCCASIONAL.format(number=number) if number % 4 == 0 else "",
            )
            (self.repo / f".quaderno/handovers/{time.strftime('%Y-%m-%d-%H%M%S', moment)}-{number}.md").write_text(text)
            self.change_code()
            self.cpu("git", "commit", "-qm", f"Step {number}", "--no-verify")

    def change_code(self):
        (self.repo / "upload.py").write_text(f"TOKEN = {time.time_ns()}\n")
        self.cpu("git", "add", "-A")

    def hooks(self):
        def commit(*flags):
            self.change_code()
            self.cpu("git", "quaderno", "handover", "--summary", f"Work {time.time_ns()}", "--next", "Go on")
            cost = self.cpu("git", "commit", "-qm", "Work", *flags)
            self.cpu("git", "reset", "-q", "--hard", "HEAD^")
            shutil.rmtree(self.repo / ".git/quaderno/copies")
            return cost

        return commit() - commit("--no-verify")

    def warm_boot(self):
        self.cpu("git", "quaderno", "boot")
        return self.cpu("git", "quaderno", "boot")

    def cold_boot(self):
        clone = self.scratch / "clone"
        shutil.rmtree(clone, ignore_errors=True)
        self.cpu("git", "clone", "-q", self.repo.as_uri(), clone)
        return self.cpu("git", "quaderno", "boot", folder=clone)

    def agent_hook(self):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
        (self.scratch / "call.json").write_text(json.dumps(call))
        command = ("sh", "-c", "git quaderno hook <../call.json")
        self.cpu(*command)
        return self.cpu(*command)

    def baseline(self):
        return self.cpu(self.python, "-c", "pass")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--handovers", type=int, default=100)
    parser.add_argument("--notes", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.handovers, options.notes)
        cases = {
            "What the native hooks add to a commit": (bench.hooks, 8),
            "`boot`": (bench.warm_boot, 8),
            "`boot`, first run in a fresh clone": (bench.cold_boot, 20),
            "Agent hook before a tool, nothing matches": (bench.agent_hook, 3),
        }
        baselines, times = [], {name: [] for name in cases}
        for _ in range(options.rounds):
            for name, (measure, _) in cases.items():
                baselines.append(bench.baseline())
                times[name].append(measure())
    baseline = statistics.median(baselines)
    git = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    print(f"Python {platform.python_version()}, {git}, {platform.machine()}, {os.cpu_count()} cores")
    print(f"{options.handovers} handovers, {options.notes} notes; `python -c pass` takes {baseline * 1000:.1f} ms\n")
    print("| | Multiple | Limit | CPU ms |\n|---|---|---|---|")
    for name, (_, limit) in cases.items():
        median = statistics.median(times[name])
        print(f"| {name} | {median / baseline:.1f} | {limit} | {median * 1000:.0f} |")


if __name__ == "__main__":
    main()
