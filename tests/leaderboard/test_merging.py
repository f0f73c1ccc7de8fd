import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from boards import Guess, edit, run, with_header, with_predictions, write_rig
from fakes import Centroid

import rigbench
from rigbench.cli.main import main
from rigbench.scoring.intervals import estimate
from rigbench.store import results
from rigbench.store.results import read_row, row_paths, write_row


def scores(report):
    return {record["name"]: record["score"] for record in report.records}


def from_other_code(row):
    """The same row from other code, which always names the first of four classes: a Macro-F1 of 0.4 / 4."""
    return with_header(with_predictions(row, probabilities=0 * row.predictions.probabilities), code="f" * 32)


def test_the_same_rows_from_two_people_count_once(here):
    shutil.copytree("rig", "my-copy")
    run("my-copy", "bob", [Centroid()])
    report = rigbench.report(["alice", "bob"])
    assert [(record["dataset"], record["name"]) for record in report.records] == [("rig", "centroid"), ("rig", "guess")]
    assert report.conflicts == []


@pytest.mark.parametrize("metric", ["macro_f1", "window_macro_f1"])
def test_a_report_scores_as_the_run_did(workshop, metric):
    rows = map(results.read_row, results.row_paths(workshop / "wide"))
    expected = {row.header.id: (score.mean, score.low, score.high) for row in rows if (score := estimate(row, metric))}
    records = rigbench.report(workshop / "wide", metric=metric, out=None).records
    assert {r["id"]: (r["score"], r["score_low"], r["score_high"]) for r in records if r["status"] == "ok"} == expected


def test_different_data_under_one_name_are_kept_apart(here, tmp_path):
    run(write_rig(tmp_path / "rig", seed=5), "bob")
    report = rigbench.report(["alice", "bob"])
    assert (
        len({record["dataset"] for record in report.records})
        == len({record["table"] for record in report.records})
        == 2
    )
    assert "2 datasets with different content are called rig" in report.conflicts[0]


def test_results_that_disagree_are_both_shown_and_named(here, caplog):
    shutil.copytree("alice", "bob")
    edit(here / "bob", "centroid", from_other_code)
    report = rigbench.report(["alice", "bob"])
    assert scores(report)["centroid (code fffffff)"] == pytest.approx(0.1)
    assert len(scores(report)) == 3
    assert "the method's code differs" in report.conflicts[0]
    assert report.records == rigbench.report(["bob", "alice"]).records


def test_two_methods_under_one_name_are_named(here):
    run("rig", "bob", [Centroid()], "cross-load:source=0")
    assert rigbench.report(["alice", "bob"]).conflicts == []
    edit(here / "alice", "centroid", from_other_code)
    assert "centroid stands for 2 versions of its code" in rigbench.report(["alice", "bob"]).conflicts[0]


def test_a_rerun_takes_the_place_of_a_better_claim(here):
    shutil.copytree("alice", "maintainer")
    edit(here / "maintainer", "centroid", from_other_code)
    report = rigbench.report("alice", rerun_here="maintainer")
    assert scores(report)["centroid"] == pytest.approx(0.1)
    assert "Only what was rerun here is shown" in report.conflicts[0]


def test_a_finished_row_takes_the_place_of_a_failed_one(here):
    shutil.copytree("alice", "bob")
    edit(here / "alice", "guess", lambda row: with_header(row, status="failed", reason="Out of memory"))
    assert [record["status"] for record in rigbench.report(["alice", "bob"]).records] == ["ok", "ok"]


def test_a_newer_format_is_refused_and_the_rest_are_kept(here, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(results, "FORMAT", 99)
        path = edit(here / "alice", "guess", lambda row: row)
    with pytest.raises(SystemExit) as stopped:
        main(["report", "alice", "--json"])
    out, err = capsys.readouterr()
    assert stopped.value.code == 2
    assert f"{path.name} is in result format 99" in err
    assert [record["method"] for record in json.loads(out)] == ["centroid"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: with_header(row, signal_s="long"), "`signal_s` is not valid"),
        (lambda row: with_predictions(row, run=row.predictions.run + 1000), "windows that it answers"),
        (lambda row: with_predictions(row, task_json=["[]"] * 4), "damaged or was edited"),
        (lambda row: with_predictions(row, probabilities=row.predictions.probabilities * float("nan")), "from 0 to 1"),
    ],
)
def test_a_malformed_result_costs_only_its_own_row(here, change, cause):
    edit(here / "alice", "guess", change)
    report = rigbench.report("alice")
    assert cause in "".join(report.refused.values())
    assert list(scores(report)) == ["centroid"]


def test_when_everything_is_refused_the_old_page_stays(here):
    before = rigbench.report("alice").page.read_bytes()
    for path in results.row_paths(here / "alice"):
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(rigbench.InputError, match=r"(?s)Every result was refused.*damaged"):
        rigbench.report("alice")
    assert Path("report/index.html").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folders": "nowhere"}, "does not exist"),
        ({"folders": "rig"}, "holds no results"),
        ({"folders": "alice", "baseline": "gues"}, "Did you mean 'guess'"),
        ({"folders": "alice", "metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"folders": "alice", "metric": "hamming_loss"}, "No row has hamming_loss"),
        ({"pin": True}, "--suite"),
    ],
)
def test_bad_input_names_its_cause(here, options, message):
    with pytest.raises(rigbench.InputError, match=message):
        rigbench.report(**options)


def test_only_rows_with_the_same_tasks_and_budget_are_ranked_together(here):
    run("rig", "alice", [Guess()], seeds=[9])
    run("rig", "alice", [Guess()], budget="quick")
    run("rig", "alice", [Guess()], dev=True)
    ranks = sorted((r["tasks"], r["budget"], r["rank"]) for r in rigbench.report("alice").records if not r["dev"])
    assert ranks == [(2, "full", 1), (4, "full", 1), (4, "full", 2), (4, "quick", 1)]
    assert [record["rank"] for record in rigbench.report("alice").records if record["dev"]] == [None]


def test_variants_count_parameters_and_edits_but_not_development_runs_that_avoid_the_test_runs(here):
    edit(here / "alice", "centroid", lambda row: with_header(row, earlier_code=("a", "b")))
    run("rig", "alice", [Centroid(sharpness=2.0)])
    run("rig", "alice", [Centroid(sharpness=3.0)], dev=True)
    for path in row_paths(here / "alice"):
        write_row(path, with_header(read_row(path), queries_test_runs=False))
    counts = {record["name"]: record["variants"] for record in rigbench.report("alice").records if not record["dev"]}
    assert counts == {"centroid": 4, "centroid:sharpness=2.0": 4, "guess": 1}


def test_extra_data_and_signal_are_named(here):
    edit(here / "alice", "guess", lambda row: with_header(row, uses=("source", "unlabelled"), signal_s=4.0))
    caveats = {record["name"]: record["caveats"] for record in rigbench.report("alice").records}
    assert caveats == {"centroid": [], "guess": ["source data", "unlabelled data", "more signal: 4.00 s"]}


def test_a_report_imports_no_plugin_and_nothing_heavy(here):
    edit(here / "alice", "guess", lambda row: with_header(row, method="sklearn", variant="sklearn:estimator=this.s"))
    shutil.rmtree("rig")
    script = "import rigbench, sys; rigbench.report('alice'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"this", "pandas", "plotly", "scipy.stats", "sklearn", "rigbench.plugins"} & set(loaded)
