PYTHON ?= python3
BIN := .venv/bin

.PHONY: test test-hosts test-windows lint demo bench reference

PYTEST := pytest --numprocesses auto --dist worksteal --durations 10

test: lint
ifdef COVERAGE
	$(BIN)/coverage erase
	$(BIN)/coverage run --module $(PYTEST)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report
else
	$(BIN)/$(PYTEST)
endif

# This needs Node 22, or micromamba to fetch it. The clients talk only to a mock model on loopback.
test-hosts: .venv/ready
	sh host_tests/install_clients.sh
	$(BIN)/python -m pip wheel --quiet --wheel-dir .tools/wheels '.[mcp]' hatchling
	$(BIN)/pytest host_tests

# This needs root and micromamba. The first run takes 3 GB, and builds git for Windows.
test-windows: .venv/ready
	sh windows_tests/under_wine.sh

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: .venv/ready
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/relay.sh

bench: .venv/ready
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/readers.py
	$(BIN)/python benchmarks/panel.py

reference: .venv/ready
	$(BIN)/python -m gitnotebook.cli.reference man > man/git-quaderno.1
	$(BIN)/python -m gitnotebook.cli.reference > docs/commands.md
	$(BIN)/python -m gitnotebook.install.agents.claude_plugin

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
