# `make run` and `make test` each install what they need into .venv first.
PYTHON ?= python3
BIN := .venv/bin
# A strict editable install links each file, so it is refreshed when files come or go.
FOLDERS := $(shell find core plugins leaderboard -type d -not -name __pycache__)
INSTALL := $(BIN)/pip install --quiet --config-settings editable_mode=strict --editable

.PHONY: run test benchmarks

run: .venv/installed
	$(BIN)/bench run --protocol run-disjoint

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

benchmarks: .venv/installed-benchmarks
	$(BIN)/python benchmarks/run.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(FOLDERS) | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml $(FOLDERS) | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@ .venv/installed
