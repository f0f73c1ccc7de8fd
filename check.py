"""Installs what the tests need into .venv, then runs the linters, builds the manual and runs the tests.

Arguments go to pytest.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv")
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(program: str, *arguments: str) -> None:
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(status)


if __name__ == "__main__":
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    # mypy sees only through a strict editable install, which links each file and so is made afresh.
    run("python", "-m", "pip", "install", "--quiet", "-e", ".[test]", "--config-settings", "editable_mode=strict")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    run("zensical", "build", "--clean", "--strict")
    run("pytest", "-n", "2", *sys.argv[1:])
