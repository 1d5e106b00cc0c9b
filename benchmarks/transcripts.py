"""Peak memory and CPU time of `transcript index`, on made-up transcripts of three shapes.

Run it with the Python of a virtualenv that has the project installed.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

MEGABYTE = 1_000_000
LOG_LINE = "compiling upload/client.py with the flags of the gateway's build\n"
FAILURE = "Exit code 1\n" + LOG_LINE * 30 + "AssertionError: the retry came too soon"
PLACE_OF_THE_LOG = "@LOG@"


def record(session, kind, content):
    fields = {"sessionId": session, "cwd": "/project", "timestamp": "2026-01-01T10:00:00.000Z"}
    return json.dumps({"type": kind, **fields, "message": {"role": kind, "content": content}}) + "\n"


def tool(session, call, name, arguments, output, is_error=False):
    use = {"type": "tool_use", "id": call, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}
    return record(session, "assistant", [use]) + record(session, "user", [result])


def episode(session, number):
    path, test = {"file_path": f"/project/upload/part{number}.py"}, {"command": f"pytest tests/test_{number}.py"}
    return "".join(
        [
            record(session, "user", f"Make part {number} of the uploader retry on 5xx"),
            tool(session, f"read{number}", "Read", path, LOG_LINE * 100),
            tool(session, f"fail{number}", "Bash", test, FAILURE, is_error=True),
            tool(session, f"edit{number}", "Edit", path, "The file has been updated."),
            tool(session, f"pass{number}", "Bash", test, "3 passed"),
            record(session, "assistant", [{"type": "text", "text": f"Part {number} now waits before it retries."}]),
        ]
    )


def write_sessions(folder, size, sessions):
    for session in (f"session-{number}" for number in range(sessions)):
        with open(folder / f"{session}.jsonl", "w") as file:
            number = written = 0
            while written < size / sessions:
                written += file.write(episode(session, number := number + 1))


def write_one_line(folder, size):
    """In pieces: a child's peak memory starts from its parent's."""
    failure = tool("long", "build", "Bash", {"command": "make"}, f"Exit code 2\n{PLACE_OF_THE_LOG}fatal: no room", True)
    before, after = failure.split(PLACE_OF_THE_LOG)
    piece = json.dumps(LOG_LINE * 1000)[1:-1]
    with open(folder / "long.jsonl", "w") as file:
        file.write(record("long", "user", "Build it") + before)
        file.writelines(piece for _ in range(size // len(piece) + 1))
        file.write(after)


SHAPES = {
    "100 sessions": lambda folder, size: write_sessions(folder, size, 100),
    "one session": lambda folder, size: write_sessions(folder, size, 1),
    "one line": write_one_line,
}


def measured_index(project, environment, folder):
    """Peak resident megabytes, and CPU seconds."""
    command = [sys.executable, "-m", "gitnotebook", "transcript", "index", "--json", folder]
    with subprocess.Popen(command, cwd=project, env=environment, stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status or not report["sessions"] or any(report["skipped"].values()):
        raise SystemExit(f"The transcripts were not read in full: {report}")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MEGABYTE, usage.ru_utime + usage.ru_stime


def measure(write, size):
    with tempfile.TemporaryDirectory() as scratch:
        project, folder = Path(scratch, "project"), Path(scratch, "transcripts")
        environment = {"HOME": scratch, "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", "init", "-q", "-b", "main", project], env=environment, check=True)
        starting = [sys.executable, "-m", "gitnotebook", "init", "--no-hooks"]
        subprocess.run(starting, cwd=project, env=environment, check=True, capture_output=True)
        folder.mkdir()
        write(folder, size)
        memory, seconds = measured_index(project, environment, folder)
        _, seconds_again = measured_index(project, environment, folder)
        stored = (project / ".git/quaderno/transcripts/index.sqlite3").stat().st_size / MEGABYTE
    return f"{memory:.0f} MB | {seconds:.1f} s | {seconds_again:.1f} s | {stored:.1f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500, help="the size of each shape (default: 500)")
    megabytes = parser.parse_args().megabytes
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print(f"| {megabytes} MB as | Peak memory | CPU | CPU, run again | Index |\n|---|---|---|---|---|")
    for name, write in SHAPES.items():
        print(f"| {name} | {measure(write, megabytes * MEGABYTE)} |", flush=True)


if __name__ == "__main__":
    main()
