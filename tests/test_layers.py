"""Imports point one way, and heavy ones are lazy."""

import ast
import subprocess
import sys
from pathlib import Path

from rigbench.registry.registry import Registry

ROOT = Path(__file__).parents[1]
LAYERS = (
    "contracts",
    "defaults hashing notices paths progress shell threads tracebacks",
    "registry",
    "dsp io",
    "store",
    "data",
    "tasks",
    "scoring",
    "runner",
    "commands",
    "cli",
)


def imports(folder):
    for path in sorted((ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((path.relative_to(ROOT), f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((path.relative_to(ROOT), alias.name) for alias in node.names)


def importers(folder, of):
    return {path for path, name in imports(folder) if name.startswith(of)}


def test_the_core_and_the_leaderboard_import_no_plugin():
    assert importers("core", "rigbench.plugins") | importers("leaderboard", "rigbench.plugins") == set()


def test_only_the_commands_import_the_leaderboard():
    importing = importers("core", "rigbench.leaderboard") | importers("plugins", "rigbench.leaderboard")
    assert {path.parts[:2] for path in importing} == {("core", "commands"), ("core", "cli")}


def test_each_part_of_the_core_imports_only_those_before_it():
    place = {part: number for number, parts in enumerate(LAYERS) for part in parts.split()}
    assert set(place) == {path.stem for path in (ROOT / "core").glob("[a-z]*") if path.name != "py.typed"}
    for path, name in imports("core"):
        own, other = Path(path.parts[1]).stem, [*name.split("."), ""][1]
        if name.startswith("rigbench.") and own != "__init__" and other not in (own, "leaderboard"):
            assert place[other] < place[own], f"{path} imports {name}"


def test_every_method_has_a_file_or_folder_of_its_name():
    for entry in Registry().entries("method"):
        if entry.origin == "rigbench":
            assert entry.cls.__module__ == f"rigbench.plugins.methods.{entry.name.replace('-', '_')}"


def test_only_methods_and_studies_build_on_methods_and_shared_code_imports_no_plugin():
    for path, name in imports("plugins"):
        allowed = ["shared", ".".join(path.parts[1:3])] + (
            ["methods"] if path.parts[1] in ("methods", "studies") else []
        )
        if name.startswith("rigbench.plugins."):
            assert name.removeprefix("rigbench.plugins.").startswith(tuple(allowed)), f"{path} imports {name}"


def test_loading_every_plugin_and_command_imports_no_heavy_library():
    script = (
        "import sys\nfrom rigbench.cli.main import application\nfrom rigbench.registry.registry import Registry\n"
        "application()\nassert not Registry().broken\n"
        "heavy = {'pandas', 'scipy', 'sklearn', 'xgboost', 'lightgbm', 'torch', 'pyarrow', 'matplotlib'}\n"
        "print(sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
