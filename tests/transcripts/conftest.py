import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gitnotebook.cli.app import run
from gitnotebook.cli.shared.output import complain
from gitnotebook.errors import QuadernoError


@pytest.fixture
def quaderno(repo, monkeypatch, capsys):
    """Run the command line in this process, which is several times quicker. With --json, return the object."""
    monkeypatch.chdir(repo.path)

    def call(*words, status=0, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            returned = run([*map(str, words)])
        except QuadernoError as error:
            complain(error)
            returned = error.exit_code
        out, err = capsys.readouterr()
        assert returned == status, out + err
        return json.loads(out) if "--json" in words else SimpleNamespace(out=out, err=err)

    return call


@pytest.fixture
def episodes(quaderno):
    """Save a session where its host would, index it, and return its episodes."""

    def of(session):
        session.save()
        quaderno("transcript", "index")
        return quaderno("transcript", "show", session.reference, "--json")["episodes"]

    return of


@pytest.fixture
def index_folder(repo):
    return Path(repo.path, ".git/quaderno/transcripts")
