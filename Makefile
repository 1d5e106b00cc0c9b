PYTHON ?= python3
BIN := .venv/bin

.PHONY: test lint demo bench man

test: lint
	$(BIN)/pytest --numprocesses auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: .venv/ready
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/relay.sh

bench: .venv/ready
	$(BIN)/python benchmarks/speed.py

man: .venv/ready
	$(BIN)/python -m gitnotebook.cli.man_page > man/git-quaderno.1

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
