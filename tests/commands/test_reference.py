"""Reference rows, here those of a small suite with two datasets."""

import shutil
from pathlib import Path

import pytest
from boards import Guess, edit, with_header, with_predictions, write_rig
from fakes import Centroid

import rigbench
from rigbench.cli.main import main
from rigbench.commands import reference
from rigbench.store.results import read_row, row_paths

SUITE = """seeds = [1, 2]
episodes = 1
data = { pump.dataset = "pump", fan.dataset = "fan" }
tracks = [{ name = "few-shot", protocol = "run-disjoint:shots=2", data = ["pump", "fan"] }]
"""


def run(datasets, methods, out="results", **options):
    return rigbench.run(datasets, methods, suite="suite.toml", jobs=0, out=out, **options)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RIGBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.chdir(folder)
        write_rig(Path("pump"))
        write_rig(Path("fan"), seed=1)
        Path("suite.toml").write_text(SUITE)
        run(None, ["feature-proto", Guess()], "maintainer")
        rigbench.report("maintainer", suite="suite.toml", pin=True, pack="board", out=None)
    return folder


@pytest.fixture(autouse=True)
def installed(checkout, monkeypatch):
    shutil.copytree(checkout, ".", dirs_exist_ok=True)
    monkeypatch.setattr(reference, "reference_folder", lambda: checkout / "board")


def caveats(board):
    return {(record["dataset"], record["name"]): record["caveats"] for record in board.records()}


def test_a_method_is_ranked_among_the_reference_rows_of_the_datasets_that_it_ran_on():
    results = run("pump", Centroid())
    assert caveats(results.reference) == {
        ("pump", "centroid"): [],
        ("pump", "feature-proto"): ["reference"],
        ("pump", "guess"): ["reference"],
    }
    assert [read_row(path).header.method for path in row_paths(Path("results"))] == ["centroid"]
    assert len(results.records) == 1
    rigbench.run("fan", Centroid(), "run-disjoint:shots=1", jobs=0)
    assert "feature-proto" in results.page.read_text(encoding="utf-8")


def test_the_terminal_gives_the_rank_and_the_best_reference_row(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--suite", "suite.toml", "-d", "fan", "-m", "knn", "-m", "feature-proto", "--jobs", "0"])
    _, placing = capsys.readouterr().out.split("Among the reference rows")
    assert "of 3" in placing and "pump" not in placing
    assert "The same scores as the reference rows: feature-proto." in placing


@pytest.mark.parametrize("options", [{"dev": True, "seeds": [1, 2]}, {"seeds": [3, 4]}])
def test_development_rows_and_other_tasks_are_not_set_against_reference_rows(options):
    results = rigbench.run("pump", Centroid(), "run-disjoint:shots=2", episodes=1, jobs=0, **options)
    assert results.rows[0].predictions and results.reference is None
    assert "feature-proto" not in results.page.read_text(encoding="utf-8")


def test_a_rerun_with_the_same_scores_is_one_row():
    board = run(None, Guess()).reference
    assert {result.row.header.variant: result.copies for result in board.results} == {"guess": 2, "feature-proto": 1}


def test_a_rerun_that_differs_anywhere_is_another_method_everywhere():
    run("pump", "feature-proto")
    edit(
        Path("results"),
        "feature-proto",
        lambda row: with_predictions(row, probabilities=0 * row.predictions.probabilities),
    )
    run("fan", "feature-proto")
    board = rigbench.report(["board", "results"]).board
    for dataset in ("pump", "fan"):
        assert caveats(board)[dataset, "feature-proto"] == ["reference"]
        assert "reference" not in caveats(board)[dataset, "feature-proto #local"]
    assert not board.conflicts


def test_only_an_exact_copy_of_the_installed_rows_is_marked_as_reference():
    shutil.rmtree("pump")
    assert set(map(tuple, caveats(rigbench.report("board", suite="suite.toml").board).values())) == {("reference",)}
    run("fan", Centroid())
    report = rigbench.report(["board", "results"], suite="suite.toml", pack="board")
    marks = caveats(rigbench.report("board", suite="suite.toml").board)
    assert not report.refused
    assert (marks["pump", "guess"], marks["fan", "guess #submitted"]) == (["reference"], ["self-reported"])


def test_reference_rows_inside_the_results_folder_are_not_taken_for_the_users_own():
    shutil.copytree("board", "results/board")
    page = rigbench.run("fan", Centroid(), "run-disjoint:shots=1", jobs=0).page
    assert "feature-proto" not in page.read_text(encoding="utf-8")


def test_a_built_in_method_whose_source_has_changed_is_in_no_conflict_with_its_reference_rows():
    rigbench.run("fan", "feature-proto", "run-disjoint:shots=1", jobs=0)
    edit(Path("results"), "feature-proto", lambda row: with_header(row, code="f" * 32))
    assert rigbench.report(["board", "results"], out=None).conflicts == []
