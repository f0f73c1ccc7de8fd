"""A row's command runs from the folder where its board was made."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from boards import edit, with_header, write_rig

import rigbench
from rigbench.cli.main import main
from rigbench.contracts.plugin import published_path

PLUGIN = "import rigbench\nfrom fakes import Centroid\n@rigbench.register('mine')\nclass Mine(Centroid): pass\n"
SUITE = """seeds = [1]
episodes = 1
data = { pump.dataset = "../rig", fan.dataset = "../fan", both = { dataset = "combine", parts = ["pump", "fan"] } }
tracks = [{ name = "few shots", protocol = "run-disjoint:shots=2", data = ["pump", "both"] }]
"""


def commands(page):
    rows = json.loads(re.search(r"const BOARD = (.*);", page.read_text(encoding="utf-8"))[1])["rows"]
    return {id: row["command"] for id, row in rows.items()}


def repeated(command, capsys):
    capsys.readouterr()
    with pytest.raises(SystemExit):
        main([*shlex.split(command)[1:], "--json", "--jobs", "0"])
    return [record["id"] for record in json.loads(capsys.readouterr().out)]


@pytest.mark.parametrize("path", ["data/my rig", "../data/my rig", "{cwd}/data/my rig"])
def test_paths_of_data_and_plugins_lead_from_the_working_folder(path, workshop, monkeypatch, capsys):
    Path("project/methods").mkdir(parents=True)
    monkeypatch.chdir("project")
    Path("methods/mine.py").write_text(PLUGIN)
    data = shutil.copytree(workshop / "rig", path.format(cwd=Path.cwd()))
    page = rigbench.run(data, "mine", "run-disjoint", plugins="methods/mine.py", seeds=[1], episodes=1, jobs=0).page
    ((id, command),) = commands(page).items()
    assert repeated(command, capsys) == [id] and Path.cwd().as_posix() not in command


def test_no_path_gives_away_the_home_folder(monkeypatch):
    home = Path("users/alice").absolute()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    assert published_path(home / "data/rig") == published_path(Path.cwd().parent / "data/rig") == "rig"


def test_a_suites_rows_are_repeated_with_the_suite(capsys):
    for seed, name in enumerate(("rig", "fan")):
        manifest = write_rig(Path(name), seed) / "runs.csv"
        text = manifest.read_text().replace("</script><b>x", "inner").replace("=1+1", "outer").replace("50%_a", "ball")
        manifest.write_text(text)
    Path("suites").mkdir()
    Path("suites/a.toml").write_text(SUITE)
    Path("suites/mine.py").write_text(PLUGIN)
    rigbench.report(suite="suites/a.toml", pin=True)
    own = commands(rigbench.run(None, "mine:sharpness=2", suite="suites/a.toml", plugins="suites/mine.py", jobs=0).page)
    assert commands(rigbench.report("results", suite="suites/a.toml").page) == own and len(own) == 2
    for id, command in own.items():
        assert command.startswith('bench run --suite suites/a.toml --track "few shots" -d ')
        assert repeated(command, capsys) == [id]


def test_a_submitted_command_cannot_add_another_to_a_suites_board(here):
    edit(here / "alice", "guess", lambda row: with_header(row, command="bench run --plugin '$(x); y' ; rm z"))
    shown = commands(rigbench.report("alice", suite="board.toml").page)
    assert """bench run --suite board.toml --plugin '$'"(x); y" -m guess""" in shown.values()
