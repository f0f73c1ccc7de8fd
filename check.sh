#!/bin/sh
# Installs what the tests need into .venv, then runs the linters and the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")"
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
# mypy sees only through a strict editable install, which links each file and so is made afresh.
.venv/bin/pip install --quiet --editable '.[test]' --config-settings editable_mode=strict
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/pytest -n 2 "$@"
