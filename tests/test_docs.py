"""The examples in the guides for authors are run as written, and the manual is held to the code."""

import re
import runpy
import shlex
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import rigbench
from rigbench.cli.main import main
from rigbench.commands.check import datasets, features, methods, protocols

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def blocks(page, start=""):
    """Each fenced block's language, file name and text."""
    text = (DOCS / page).read_text("utf-8")
    return re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', text[text.index(start) :], re.M | re.S)


def follow(page, start=""):
    """Run a page's examples in order, from the heading `start`."""
    for language, file, text in blocks(page, start):
        if file:
            Path(file).write_text(text, "utf-8")
        elif language == "python":
            exec(text, {"__name__": "example"})
        elif language == "sh":
            for _, *words in map(shlex.split, text.splitlines()):
                with pytest.raises(SystemExit) as ended:
                    main([*words, *(["--jobs", "0"] if words[0] in ("run", "check", "explain") else [])])
                assert ended.value.code == 0, words


def test_the_tutorial_leads_to_a_row_on_a_board():
    follow("tutorial.md")
    (record,) = rigbench.report(["submissions"], out=None).records
    assert (record["method"], record["status"], record["tasks"]) == ("my-lda", "ok", 45)
    assert "my-lda" in Path("site/index.html").read_text("utf-8")
    assert {record["status"] for record in rigbench.report(["results"], out=None).records} == {"ok"}


def test_the_plugin_guides_examples_run(capsys):
    follow("plugins.md")
    assert f"aligned-cnn (method): {len(methods.CHECKS)} passed" in capsys.readouterr().out


def test_the_examples_with_arrays_give_rows_of_one_table(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    follow("recordings.md", "## Arrays")
    records = [
        record for record in rigbench.report("results", out=None).records if record["protocol"] == "run-disjoint"
    ]
    assert {(record["method"], record["external"]) for record in records} == {("knn", False), ("my-model", True)}
    assert len({record["table"] for record in records}) == 1


def test_a_method_takes_10_lines_and_a_network_20():
    lines = {file: len(text.splitlines()) for _, file, text in blocks("tutorial.md")}
    assert lines["my_method.py"] <= 10 and lines["my_network.py"] <= 20


def test_the_plugin_guide_names_every_check():
    table = (DOCS / "plugins.md").read_text("utf-8").partition("| Kind | Check |")[2]
    named = [name for row in table.splitlines()[2:] for name in re.findall("`(.+?)`", row.split("|")[2])]
    assert named == [check.name for kind in (methods, datasets, protocols, features) for check in kind.CHECKS]


def test_the_guide_takes_a_network_of_20_lines_to_a_papers_tables_and_figures(capsys):
    rng, lines = np.random.default_rng(0), ["file,label,speed_rpm,sample_rate_hz"]
    Path("recordings").mkdir()
    for (label, step), rpm, number in product({"healthy": 0.3, "worn": 0.9}.items(), (900, 1200), range(2)):
        np.save(
            name := f"recordings/{label}_{rpm}_{number}.npy", np.sin(step * np.arange(8192)) + rng.normal(size=8192)
        )
        lines.append(f"{Path(name).name},{label},{rpm},8000")
    Path("recordings/runs.csv").write_text("\n".join(lines))
    follow("paper.md")
    assert len(blocks("paper.md")[0][2].splitlines()) <= 20
    printed = capsys.readouterr().out
    assert printed.count(r"\begin{tabular}") == 3 and r"900$\rightarrow$1200" in printed and "Ours" in printed
    kinds = {path.name.partition("-")[0] for path in Path("figures").rglob("*.pdf")}
    assert kinds == {"sweep", "confusion", "curves", "tsne", "critical"}


def test_the_reference_is_that_of_todays_code():
    pages = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["pages"]()
    stale = [page.name for page, text in pages.items() if page.read_text("utf-8") != text]
    assert not stale, "Run python scripts/write_reference.py"


def test_the_reference_gives_inherited_defaults_and_those_that_a_plugin_changes():
    parts = (DOCS / "reference" / "plugins.md").read_text("utf-8").split("\n### ")
    sections = dict(part.split("\n", 1) for part in parts)
    assert "`learning_rate=0.001`" in sections["NetworkMethod parameters"]
    assert "`learning_rate=0.003`" in sections["`wdcnn`"]
    assert "learning_rate" not in sections["`transformer`"]


def test_the_sites_menu_and_the_readme_lead_to_every_page():
    pages = {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")}
    menu = tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]["nav"]
    assert set(re.findall(r"[\w/-]+\.md", str(menu))) == pages
    assert set(re.findall(r"\(docs/([\w/-]+\.md)", (ROOT / "README.md").read_text("utf-8"))) == pages
