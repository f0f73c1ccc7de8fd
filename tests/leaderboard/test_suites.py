import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from boards import SUITE, Guess, edit, run, with_header, with_predictions
from fakes import Centroid, Tones

import rigbench
from rigbench import Grant, Promise, View
from rigbench.contracts.row import task_to_json
from rigbench.registry.suite import read_suite
from rigbench.tasks.identity import tasks_id

EXAMPLE = Path(__file__).parents[2] / "examples" / "board"


def resealed(row):
    """With the header that a careful editor would write."""
    return with_header(row, tasks_id=tasks_id(row.catalogue, row.tasks))


def keeping(row, kept):
    stored = row.predictions
    return with_predictions(
        row, **{name: getattr(stored, name)[kept] for name in ("task", "run", "start", "probabilities")}
    )


def without_a_query_run(row):
    first, *others = row.tasks
    gone = row.catalogue.position[first.query[0].run]
    row = with_predictions(row, task_json=[task_to_json(t) for t in (replace(first, query=first.query[1:]), *others)])
    return keeping(row, (row.predictions.task > 0) | (row.predictions.run != gone))


def with_runs(row, change):
    return replace(row, catalogue=replace(row.catalogue, runs=tuple(map(change, row.catalogue.runs))))


def trained_on_more(row):
    first, *others = row.tasks
    tasks = replace(first, validation=(Grant(first.query[0].run),)), *others
    return with_predictions(row, task_json=list(map(task_to_json, tasks)))


def test_a_suite_runs_and_its_rows_are_marked_by_who_ran_them(here):
    rigbench.run(methods=[Guess()], suite="board.toml", jobs=0, out="keeper")
    report = rigbench.report("alice", suite="board.toml", rerun_here="keeper")
    assert {r["name"]: r["caveats"] for r in report.records} == {"centroid": ["self-reported"], "guess": ["rerun here"]}
    assert not report.refused
    assert "<h1>Pumps &lt;i&gt;2027</h1>" in report.page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (without_a_query_run, "altered after it ran"),
        (lambda row: resealed(without_a_query_run(row)), "its tasks are not the suite's"),
        (lambda row: resealed(trained_on_more(row)), "its tasks are not the suite's"),
        (lambda row: keeping(row, row.predictions.run != row.predictions.run[0]), "windows that it answers"),
        (lambda row: keeping(row, row.predictions.start != row.predictions.start[1]), "windows that it answers"),
        (lambda row: with_predictions(row, run=np.roll(row.predictions.run, 8)), "windows that it answers"),
        (lambda row: with_predictions(row, classes=row.predictions.classes[:, ::-1]), "classes or training runs"),
        (lambda row: resealed(with_runs(row, lambda r: replace(r, label=r.label + "!"))), "tasks are not the suite's"),
        (lambda row: with_runs(row, lambda run: replace(run, columns={"specimen": run.id})), "labels or columns"),
        (lambda row: with_header(row, promise=Promise(apart=("run", "specimen"))), "what the protocol keeps apart"),
        (lambda row: with_header(row, budget="quick"), "its budget is quick"),
        (lambda row: with_header(row, data_id="0" * 32), "differ from the suite's rig"),
    ],
)
def test_an_altered_submission_is_refused_with_the_cause(here, change, cause):
    path = edit(here / "alice", "guess", change)
    report = rigbench.report(here / "alice", suite="board.toml")
    assert cause in report.refused[path]
    assert [record["name"] for record in report.records] == ["centroid"]
    assert str(here) not in report.page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seeds": [3]}, "it ran seeds 3 with 2 episodes each, and the suite has seeds 1, 2"),
        ({"protocols": "run-disjoint:shots=5"}, "not among the suite's"),
    ],
)
def test_an_honest_run_of_other_tasks_is_refused(here, options, cause):
    run("rig", "bob", **options)
    with pytest.raises(rigbench.InputError, match=cause):
        rigbench.report("bob", suite="board.toml")


@pytest.mark.parametrize("view", [{"length": 100}, {"length": 333, "windows": 3}, {"windows": 1}, {"revolutions": 2}])
@pytest.mark.parametrize("windows", [None, "all"])
def test_a_method_with_its_own_windows_is_not_refused(view, windows):
    class Recut(Centroid):
        def view(self, rig):
            return View(features="statistics", **view)

    run(Tones(), "bob", [Recut()], windows=windows, seeds=[1], episodes=1)
    assert [record["status"] for record in rigbench.report("bob", out=None).records] == ["ok"]


def test_a_pinned_suite_checks_submissions_without_the_data(here):
    rigbench.report(suite="board.toml", pin=True)
    shutil.rmtree("rig")
    edit(here / "alice", "guess", lambda row: resealed(without_a_query_run(row)))
    report = rigbench.report("alice", suite="board.toml")
    assert (len(report.records), len(report.refused)) == (1, 1)


def test_a_lock_outlives_a_new_title_but_not_new_seeds(here):
    rigbench.report(suite="board.toml", pin=True)
    Path("board.toml").write_text(SUITE.replace("Pumps", "Fans"))
    assert len(rigbench.report("alice", suite="board.toml").records) == 2
    Path("board.toml").write_text(SUITE.replace("[1, 2]", "[1, 3]"))
    with pytest.raises(rigbench.InputError, match=r"were changed after .* --pin"):
        rigbench.report("alice", suite="board.toml")


def test_paths_are_taken_from_the_suite_s_folder(tmp_path):
    (tmp_path / "rig").mkdir()
    text = 'datasets = ["rig", "motor-sim", "cwru:path=a.zip,label=type", { name = "manifest", path = "b" }]'
    (tmp_path / "s.toml").write_text(text, encoding="utf-8-sig")
    assert read_suite(tmp_path / "s.toml").datasets == (
        str(tmp_path / "rig"),
        {"name": "motor-sim"},
        {"name": "cwru", "path": str(tmp_path / "a.zip"), "label": "type"},
        {"name": "manifest", "path": str(tmp_path / "b")},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = [1]", "Did you mean 'seeds'"),
        ("seeds = [-1]", "`seeds` is not valid at -1"),
        ("", "is empty"),
        ("seeds = [1", "not valid TOML"),
        ("protocols = [{ shots = 1 }]", "has no name"),
    ],
)
def test_a_faulty_suite_names_its_fault(text, message):
    Path("s.toml").write_text(text)
    with pytest.raises(rigbench.InputError, match=message):
        read_suite("s.toml")


def test_the_example_board_can_be_pinned():
    shutil.copy(EXAMPLE / "board.toml", ".")
    rigbench.report(suite="board.toml", pin=True)
    assert '"protocol": "cross-speed"' in Path("board.lock").read_text()


@pytest.mark.parametrize(
    ("fixed", "options", "cause"),
    [
        ("window = 64", {"window": 32}, "windows of 32 samples, and the suite's have 64"),
        ("windows = 4", {"windows": 2}, "2 windows per run, and the suite has 4"),
        ("windows = 'all'", {"windows": 2}, "2 windows per run, and the suite has all"),
    ],
)
def test_a_suite_that_fixes_the_windows_refuses_others(here, fixed, options, cause):
    Path("board.toml").write_text(SUITE + fixed)
    rigbench.run(methods=[Guess()], suite="board.toml", jobs=0, out="keeper")
    run("rig", "bob", [Centroid()], **options)
    report = rigbench.report(["keeper", "bob"], suite="board.toml")
    assert [record["name"] for record in report.records] == ["guess"]
    assert cause in "".join(report.refused.values())


def test_a_refusal_does_not_blame_seeds_that_are_the_suite_s(here):
    path = edit(Path("alice"), "guess", lambda row: resealed(without_a_query_run(row)))
    assert "its seeds and episodes are right" in rigbench.report("alice", suite="board.toml").refused[path]


@pytest.mark.parametrize("options", [{"windows": 2}, {"protocols": "cross-load:source=0"}])
def test_an_outside_row_never_shares_a_name_with_the_maintainer_s_own_method(here, options):
    run("rig", "bob", [Guess()], **options)
    records = rigbench.report("bob", rerun_here="alice").records
    assert {record["variant"]: record["rerun"] for record in records} == {
        "centroid": True,
        "guess": True,
        "guess #submitted": False,
    }


def test_a_submission_that_was_confirmed_in_part_stays_one_method(here):
    run("rig", "bob", [Guess()], ["run-disjoint:shots=2", "cross-load:source=0"])
    records = rigbench.report("bob", rerun_here="alice").records
    assert {(r["variant"], r["rerun"]) for r in records if r["method"] == "guess"} == {
        ("guess", True),
        ("guess", False),
    }
