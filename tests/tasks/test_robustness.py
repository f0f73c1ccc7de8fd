import os
import shutil
from collections import Counter

import numpy as np
import pytest
from fakes import Centroid, Tones
from machines import Machines, Recorder, seen

import rigbench
from rigbench import InputError
from rigbench.leaderboard.board import build_board
from rigbench.leaderboard.ladder import ladder
from rigbench.leaderboard.merge import SourcedRow
from rigbench.store.results import read_row, row_paths

LONG = Machines(machines=(("a", 1000, 20),), runs=6)


def test_every_noise_level_is_a_setting_from_one_fit():
    fits, rows = seen(LONG, "run-disjoint:test_snr_db=[clean,10,-4]", window=5000)
    assert [(row.header.setting, row.header.test_snr_db) for row in rows] == [
        ("all, clean", None),
        ("all, 10 dB", 10),
        ("all, -4 dB", -4),
    ]
    (fit,), (plain,) = fits, seen(LONG, "run-disjoint", window=5000)[0]
    clean, *noisy = (query.x for query in fit["queries"] if len(query) == len(plain["queries"][0]))
    assert np.array_equal(clean, plain["queries"][0].x) and np.array_equal(fit["support"].x, plain["support"].x)
    for x, level in zip(noisy, (10, -4), strict=True):
        assert 10 * np.log10(clean.var(axis=2) / (x - clean).var(axis=2)) == pytest.approx(level, abs=0.5)


def test_methods_with_other_windows_meet_the_same_noise():
    short, long = (seen(LONG, "run-disjoint:test_snr_db=0", Recorder(length=n))[0][0]["queries"][0] for n in (50, 900))
    assert np.array_equal(short.x[short.order == 0], long.x[long.order == 0][..., :50])


def test_one_reading_of_a_run_serves_every_noise_level(monkeypatch):
    reads, read = Counter(), Tones.read
    monkeypatch.setattr(Tones, "read", lambda self, run, *rest: reads.update([run.id]) or read(self, run, *rest))
    rigbench.run(Tones(), Centroid(), "run-disjoint:test_snr_db=[-4,0,4]", jobs=0, out=None)
    assert max(reads.values()) == 2  # Once clean, for training, and once with noise.


def test_training_noise_leaves_the_query_clean():
    noisy, plain = (seen(LONG, f"run-disjoint{extra}", window=5000)[0][0] for extra in (":train_snr_db=0", ""))
    assert (noisy["support"].x - plain["support"].x).var() == pytest.approx(plain["support"].x.var(), rel=0.05)
    assert sorted(noisy["queries"][0].x[:, 0, 0]) == sorted(plain["queries"][0].x[:, 0, 0])


def test_a_level_scores_the_same_alone_in_workers_and_from_its_file():
    options = {"seeds": [1, 2], "episodes": 1}
    together = rigbench.run(Tones(), Centroid(), "cross-speed:test_snr_db=[20,-10]", jobs=1, **options)
    shutil.rmtree(os.environ["RIGBENCH_CACHE"])
    alone = rigbench.run(Tones(), Centroid(), "cross-speed:test_snr_db=-10", jobs=0, out=None, **options).rows[0]
    stored = {row.header.setting: row for row in map(read_row, row_paths(together.page.parent))}["all, -10 dB"]
    assert np.array_equal(stored.predictions.probabilities, alone.predictions.probabilities)
    assert stored.tasks == alone.tasks and stored.header.test_snr_db == -10
    assert together.records[0]["macro_f1"] > 0.9 > 0.6 > together.records[1]["macro_f1"]


@pytest.mark.parametrize(("protocol", "wrong"), [("run-disjoint:shots=5,", 6 * 4), ("window-random:", 17)])
def test_label_noise_changes_that_share_of_the_support(protocol, wrong):
    noisy, plain = (seen(LONG, f"{protocol}label_noise={share}")[0][0]["support"] for share in (0.4, 0))
    assert np.array_equal(noisy.x, plain.x)
    assert np.count_nonzero(noisy.y != plain.y) == wrong == pytest.approx(0.4 * len(plain), abs=0.5)
    assert set(noisy.y[noisy.y == plain.y]) == {0, 1, 2}


@pytest.mark.parametrize(
    ("parameters", "counts"),
    [("imbalance=4", [12, 3, 3]), ("window_shots=5", [5, 5, 5]), ("window_shots=10,imbalance=5", [10, 2, 2])],
)
def test_the_support_is_thinned_by_windows_and_runs_stay_apart(parameters, counts):
    (fit,), (row,) = seen(LONG, f"run-disjoint:{parameters}", Recorder(length=900))
    assert list(Counter(fit["support"].y).values()) == counts
    assert fit["support"].x.shape[2] == fit["queries"][0].x.shape[2] == 100
    assert row.header.promise.apart == ("run",) and len(row.tasks[0].query) == 9


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [("window_shots=13", "has 12"), ("imbalance=20", "too few"), ("shots=1,label_noise=0.3", "a right one")],
)
def test_what_the_data_cannot_give_is_skipped_with_the_reason(parameters, reason):
    assert reason in seen(LONG, f"run-disjoint:{parameters}")[1][0].header.reason


@pytest.mark.parametrize("parameter", ["label_noise=20", "imbalance=0.1", "window_shots=0", "test_snr_db=[nan]"])
def test_a_bad_value_is_refused(parameter):
    with pytest.raises(InputError):
        seen(LONG, f"run-disjoint:{parameter}")


def test_pairs_gives_a_setting_for_each_source_and_target():
    names = [row.header.setting for row in seen(Tones(), "cross-load:pairs=all")[1]]
    assert names == ["all", "a to b", "b to a"]
    assert len(seen(Tones(), "cross-speed:pairs=all")[1]) == 1 + 6


def test_wrong_labels_by_window_are_the_same_for_a_method_with_its_own_windows():
    class ManyWindows(Recorder):
        def view(self, rig):
            return rigbench.View(windows=20)

    first, second = (seen(LONG, "run-holdout:label_noise=0.3", method)[0][0] for method in (Recorder(), ManyWindows()))
    assert np.array_equal(first["support"].y, second["support"].y)


def test_noisy_rows_are_no_steps_of_the_leak_ladder():
    protocols = ["window-random", "run-disjoint", "run-disjoint:test_snr_db=0", "cross-speed:imbalance=2"]
    rows = rigbench.run(Tones(), Centroid(), protocols, seeds=[1], episodes=1, jobs=0, out=None).rows
    steps = ladder(build_board(map(SourcedRow, rows)).tables).steps
    assert [step.name for step in steps] == protocols[:2]
