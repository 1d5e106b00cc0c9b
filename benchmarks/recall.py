"""Retrieval quality: python benchmarks/recall.py FOLDER [--model NAME]

FOLDER holds lessons.jsonl, of {"id", "title", "text"}, and queries.jsonl, of {"query", "relevant": [ids]}. A query with
no relevant lesson should bring up nothing. The lessons become the notes of a scratch repository.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from gitnotebook.git.repository import Repository
from gitnotebook.history.opening import open_at
from gitnotebook.search.query import search
from gitnotebook.search.settings import Settings
from gitnotebook.search.tasks import task_scores


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def make_notebook(root, lessons):
    """Returns each lesson's id by the path of its note."""
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / ".quaderno/notes").mkdir(parents=True)
    (root / ".quaderno/config.toml").write_text("format = 1\n")
    paths = {f".quaderno/notes/{number:04}-a1b2-lesson.md": lesson for number, lesson in enumerate(lessons, 1)}
    for path, lesson in paths.items():
        (root / path).write_text(f"# {lesson['title']}\n\n{lesson['text']}\n", encoding="utf-8")
    return {path: lesson["id"] for path, lesson in paths.items()}


def report(label, queries, answer):
    answers = [(set(query["relevant"]), answer(query["query"])) for query in queries]
    answerable = [(relevant, found) for relevant, found in answers if relevant]
    recall = mean(len(relevant.intersection(found[:5])) / len(relevant) for relevant, found in answerable)
    ranks = ([at for at, lesson in enumerate(found, 1) if lesson in relevant] for relevant, found in answerable)
    reciprocal = mean(1 / places[0] if places else 0 for places in ranks)
    silent = [not found for relevant, found in answers if not relevant]
    print(f"| {label} | {recall:.3f} | {reciprocal:.3f} | {sum(silent)} of {len(silent)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="", help="a hub name or a folder; by default, the one that search chooses")
    arguments = parser.parse_args()
    queries = read_lines(arguments.folder / "queries.jsonl")
    with tempfile.TemporaryDirectory() as root:
        ids = make_notebook(Path(root), read_lines(arguments.folder / "lessons.jsonl"))
        store, position = open_at(Repository(root))
        print("| | recall@5 | MRR | Silent when there is no answer |\n|---|---|---|---|")
        for how, settings in {"keywords": Settings(False), "with the model": Settings(True, arguments.model)}.items():

            def searched(query, settings=settings):
                return [
                    ids[found.document.file] for found in search(store, position, query, settings, ["note"], limit=50)
                ]

            def matched(query, settings=settings):
                return [ids[path] for path in task_scores(store, query, settings)]

            report(f"`search`, {how}", queries, searched)
            report(f"`note match --task`, {how}", queries, matched)


if __name__ == "__main__":
    main()
