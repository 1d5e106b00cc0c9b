"""Retrieval quality: python benchmarks/recall.py FOLDER [--model NAME]

FOLDER holds lessons.jsonl, of {"id", "title", "text"}, and queries.jsonl, of {"query", "relevant": [ids]}. A query with
no relevant lesson should bring up nothing. The lessons become the notes of a scratch repository, and each query goes to
`search`, and through the installed hook as the prompt of a new session.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.search.query import search
from gitnotebook.search.settings import Settings

PROGRAM = Path(sys.executable).with_name("git-quaderno")


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def make_notebook(root, lessons, model):
    subprocess.run(["git", "init", "-q", root], check=True)
    if model:
        subprocess.run(["git", "-C", root, "config", "quaderno.model", model], check=True)
    (root / ".quaderno/notes").mkdir(parents=True)
    for number, lesson in enumerate(lessons, 1):
        text = f"# {lesson['title']}\n\n{lesson['text']}\n"
        (root / f".quaderno/notes/{number:04}-a1b2-lesson.md").write_text(text, encoding="utf-8")


def run(command, stdin=""):
    """Return what a command prints, and its seconds of CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return printed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def searching(root, queries, lessons):
    """Return the recall at 5 and the mean reciprocal rank of `search`."""
    store, position = open_at(Repository(root))
    recalls, reciprocals = [], []
    for query in (query for query in queries if query["relevant"]):
        results = search(store, position, query["query"], Settings(), ["note"], limit=50)
        found = [lessons[int(result.document.reference) - 1]["id"] for result in results]
        recalls.append(len(set(query["relevant"]).intersection(found[:5])) / len(query["relevant"]))
        reciprocals.append(next((1 / at for at, name in enumerate(found, 1) if name in query["relevant"]), 0))
    return f"{mean(recalls):.3f} | {mean(reciprocals):.3f}"


def prompting(root, queries, lessons):
    """Return how often the hook is right and silent, how much it gives, and its CPU time in bare starts."""
    right, silent, given, costs, baselines = [], [], [], [], []
    for query in queries:
        event = {"hook_event_name": "UserPromptSubmit", "cwd": str(root), "session_id": os.urandom(8).hex()}
        run([PROGRAM, "hook"], json.dumps({**event, "hook_event_name": "SessionStart"}))
        printed, seconds = run([PROGRAM, "hook"], json.dumps({**event, "prompt": query["query"]}))
        costs.append(seconds)
        baselines.append(run([sys.executable, "-c", "pass"])[1])
        found = [lessons[int(number) - 1]["id"] for number in re.findall(r"\\nField note #(\d+)", printed)]
        if query["relevant"]:
            right.append(not set(query["relevant"]).isdisjoint(found))
            given.append(len(found))
        else:
            silent.append(not found)
    cost = f"{median(costs) * 1000:.0f} ms ({median(costs) / median(baselines):.1f})"
    return f"{mean(right):.3f} | {sum(silent)} of {len(silent)} | {mean(given):.1f} | {cost}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="", help="a hub name or a folder; by default, the one that search chooses")
    arguments = parser.parse_args()
    queries, lessons = (read_lines(arguments.folder / f"{name}.jsonl") for name in ("queries", "lessons"))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_notebook(root, lessons, arguments.model)
        print("| | `search`, recall@5 | MRR | Hook: right | Silent | Records given | CPU |\n|" + "---|" * 7)
        for how, setting in {"Keywords": "false", "With the model": "true"}.items():
            (root / ".quaderno/config.toml").write_text(f"format = 2\n[search]\nsemantic = {setting}\n")
            time.sleep(2.1)  # A file that has only just changed is read again by every run.
            print(f"| {how} | {searching(root, queries, lessons)} | {prompting(root, queries, lessons)} |", flush=True)


if __name__ == "__main__":
    main()
