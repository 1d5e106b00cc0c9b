"""A sealed home folder and a mock model for each test, and a way to put a prompt to a real client."""

import os
from pathlib import Path
from unittest import mock

import pytest
from clients import CLIENTS
from mock_model import MockModel
from sandbox import required, sealed_environment


@pytest.fixture
def model(tmp_path):
    environment = sealed_environment(tmp_path / "home")
    environment["PATH"] += os.pathsep + str(Path(required("node")).parent)
    with mock.patch.dict(os.environ, environment, clear=True), MockModel() as model:
        yield model
        model.shutdown()


@pytest.fixture(params=CLIENTS)
def host(request):
    return request.param


@pytest.fixture
def ask(host, model, tmp_path):
    def ask(repo, prompt, *commands, resume=False, **options):
        """Have the model run the commands, and return what the client sent it at each turn."""
        model.commands, model.turns = list(commands), []
        CLIENTS[host](repo, model, tmp_path / "home", prompt, resume, **options)
        return model.turns

    return ask
