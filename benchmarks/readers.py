"""What pygit2 gains: CPU time of a first `check --range`, as a share of the time that it takes without pygit2."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from projects import Size, history
from speed import GIT_CONFIG, cpu_time

RANGES = (10, 100, 1000)
ROUNDS = 5
CHECK = """
import sys
from gitnotebook.git import bulk
from gitnotebook.cli.entry import main
if sys.argv.pop(1) == "without":
    bulk.REQUESTS_BEFORE_SWITCHING = float("inf")
main()
"""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        Path(scratch, ".gitconfig").write_text(GIT_CONFIG)
        environment = {"HOME": scratch, "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", "init", "-qb", "main", project], env=environment, check=True)
        stream = "".join(history(Size(max(RANGES) + 1), one_to_a_commit=max(RANGES) + 1))
        subprocess.run(
            ["git", "fast-import", "--quiet"], input=stream, text=True, cwd=project, env=environment, check=True
        )

        def seconds(way, commits):
            with tempfile.TemporaryDirectory() as empty:
                command = [sys.executable, "-c", CHECK, way, "check", "--range", f"HEAD~{commits}..HEAD"]
                return cpu_time(command, project, {**environment, "QUADERNO_STATE_DIR": empty})

        for commits in RANGES:
            shares = [seconds("with", commits) / seconds("without", commits) for _ in range(ROUNDS)]
            print(f"{commits} commits: {statistics.median(shares):.2f}")


if __name__ == "__main__":
    main()
