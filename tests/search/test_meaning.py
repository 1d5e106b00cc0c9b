import os
import subprocess
import sys
from pathlib import Path

import pytest
from sandbox import PROJECT

from gitnotebook.search.settings import ENGLISH_MODEL, MULTILINGUAL_MODEL

MODELS = PROJECT / ".tools/models"
# Taken before any test is sealed: a download needs this machine's certificates and proxy.
OUTSIDE = {name: value for name, value in os.environ.items() if name not in ("HF_HUB_CACHE", "HF_TOKEN")}
RULES = ["Store money as integer cents", "Rotate the Docker logs or the disk fills up", "Never force-push to main"]
TASK = "the server ran out of storage space because of container output"


@pytest.fixture
def model_folder():
    """The default model, downloaded once as a user's first search would."""
    fetch = f"from gitnotebook.search.model import Model; Model({ENGLISH_MODEL!r}, may_download=True)"
    done = subprocess.run([sys.executable, "-c", fetch], env={**OUTSIDE, "HF_HOME": str(MODELS)}, capture_output=True)
    if done.returncode:
        pytest.skip(f"the model hub cannot be reached: {done.stderr.decode().splitlines()[-1]}")
    os.environ.update(HF_HOME=str(MODELS), HF_HUB_OFFLINE="1")
    return next(Path(MODELS).glob("hub/*MiniLM-L6*/snapshots/*"))


def write_notes(repo, rules):
    for number, rule in enumerate(rules, 1):
        repo.write(f".quaderno/notes/000{number}-a1b2-x.md", f"# {rule}\n")


def numbers(repo, *command):
    return [result["number"] for result in repo.json(*command)["results"]]


def test_the_model_finds_other_words_keeps_silent_on_other_matters_and_is_never_loaded_unasked(repo, model_folder):
    write_notes(repo, RULES)
    assert numbers(repo, "note", "match", "--task", TASK) == []
    assert numbers(repo, "search", TASK, "--kind", "note", "--model", model_folder)[0] == 2
    repo.configure("[search]\nsemantic = true")
    (vectors,) = repo.path.glob(".git/quaderno/cache/vectors-*")
    written = vectors.stat().st_mtime_ns
    assert numbers(repo, "note", "match", "--task", TASK) == [2]
    assert numbers(repo, "note", "match", "--task", "translate the welcome page") == []
    assert "1 chosen by the task; git quaderno show 2)" in repo.boot("--task", TASK)
    assert vectors.stat().st_mtime_ns == written

    imports = repo.work(PYTHONPROFILEIMPORTTIME="1").stderr + repo.quaderno("boot", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "gitnotebook" in imports and "numpy" not in imports and "huggingface" not in imports


def test_without_its_model_a_search_says_so_and_uses_keywords(repo):
    os.environ["HF_HUB_OFFLINE"] = "1"
    write_notes(repo, ["Gli importi sono sempre in centesimi", "Non fare force push sul ramo principale"])
    result = repo.quaderno("search", "importo", "--semantic")
    assert "centesimi" in result.stdout and "keywords alone" in result.stderr and MULTILINGUAL_MODEL in result.stderr
    repo.write("model/tokenizer.json", "{}")
    assert "no ONNX file" in repo.quaderno("search", "x", "--model", "model", status=2).stderr
    repo.write("model/model.onnx", "not a graph")
    assert "cannot load the model" in repo.quaderno("search", "x", "--model", "model", status=2).stderr
