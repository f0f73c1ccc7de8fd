import subprocess

import pytest
from boards import write_rig
from fakes import Centroid, Tones
from rogues import Logged

import rigbench
from rigbench.commands import overview


def by_protocol(results):
    return {row.header.protocol: row for row in results.rows if row.header.setting in ("all", "mixed")}


def test_small_data_get_the_usual_tasks_under_protocols_that_differ():
    rows = by_protocol(rigbench.run(Tones(runs=4, classes=2), Centroid(), jobs=0, out=None))
    assert list(rows) == ["run-disjoint:shots=all", "cross-load", "cross-speed", "run-disjoint", "window-mixed"]
    assert {(len(row.header.seeds), row.header.episodes) for row in rows.values()} == {(5, 3)}


def test_large_data_get_some_of_the_usual_tasks_unless_the_user_chooses(monkeypatch):
    monkeypatch.setattr(overview, "MAX_TRAINING_RUNS", 100)
    rows = by_protocol(rigbench.run(Tones(), Centroid(), jobs=0, out=None))
    # 24 runs in five parts train on 96 in all. Three shots of four classes are 12 per task.
    assert (len(rows["run-disjoint:shots=all"].tasks), len(rows["run-disjoint"].tasks)) == (5, 5)
    assert "--episodes 1" in rows["run-disjoint"].header.command
    (usual,) = rigbench.run(Tones(), Centroid(), "run-disjoint", jobs=0, out=None).rows
    assert len(usual.tasks) == 15 and set(rows["run-disjoint"].tasks) < set(usual.tasks)
    chosen = by_protocol(rigbench.run(Tones(), Centroid(), episodes=3, jobs=0, out=None))
    assert len(chosen["run-disjoint"].tasks) == 15


def test_large_data_hold_out_specimens_in_fewer_ways_and_still_test_every_run(monkeypatch, tmp_path):
    monkeypatch.setattr(overview, "MAX_TRAINING_RUNS", 100)
    row = rigbench.run(write_rig(tmp_path / "rig", specimens=3), Centroid(), jobs=0, out=None).rows[0]
    assert (row.header.protocol, len(row.tasks)) == ("specimen-disjoint:choices=5", 5)
    assert len({grant.run for task in row.tasks for grant in task.query}) == 48


def test_close_relatives_of_other_methods_run_only_under_a_named_protocol():
    options = {"seeds": [1], "episodes": 1, "windows": 2, "budget": "quick", "jobs": 0, "out": None}
    default = {row.header.method for row in rigbench.run(Tones(runs=2, classes=2), **options).rows}
    named = {row.header.method for row in rigbench.run(Tones(runs=2, classes=2), None, "run-disjoint", **options).rows}
    assert named - default == {"feature-proto", "lightgbm", "multi-output", "run-xgboost", "wsv"}


def test_the_first_table_comes_before_the_others_are_fitted(fit_log):
    seen = []

    def note(first):
        seen.append(([record["protocol"] for record in first.records], len(list(fit_log.iterdir()))))

    rigbench.run(Tones(), Logged(), ["run-disjoint", "cross-speed"], seeds=[1], jobs=0, on_first_table=note)
    ((protocols, fits),) = seen
    assert protocols == ["run-disjoint"] and 3 <= fits <= 4 < len(list(fit_log.iterdir()))


@pytest.mark.parametrize("title", ["tones | run-disjoint", "tones | cross-load"])
def test_the_terminal_shows_each_table_once(bench, title):
    command = [*bench, "-m", "centroid", "-p", "run-disjoint", "-p", "cross-load", "--seeds", "1", "--jobs", "0"]
    assert subprocess.check_output(command, text=True).count(title) == 1
