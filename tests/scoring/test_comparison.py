from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scored_rows import catalogue_of, random_row, row_of

from rigbench.contracts.protocol import Promise
from rigbench.contracts.row import Row
from rigbench.scoring import comparison
from rigbench.scoring.intervals import estimate

RIG = catalogue_of(["a", "b", "c"], 30)


def method(name, skill, seed=0, **header):
    return random_row(RIG, skill, seed, method=name, **header)


def test_methods_that_cannot_be_told_apart_share_a_rank():
    group = [method("good", 4.0), method("twin", 4.0, seed=1), method("poor", 0.0)]
    assert comparison.ranks(group) == {"good": 1, "twin": 1, "poor": 3}


def test_a_lower_loss_ranks_first():
    rig = catalogue_of(["crack", "healthy"], 40)
    group = [random_row(rig, skill, method=name) for name, skill in [("good", 5.0), ("poor", -1.0)]]
    assert comparison.ranks(group, "false_alarms") == {"good": 1, "poor": 2}
    assert comparison.ranks(group, "hamming_loss") == {}


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    better, worse = method("better", 1.5), method("worse", 1.0)
    assert estimate(better).low < estimate(worse).high
    gap = comparison.difference(better, worse)
    assert gap.mean == pytest.approx(estimate(better).mean - estimate(worse).mean)
    assert gap.significant


def test_more_comparisons_widen_each_interval():
    base, *others = [method(f"m{seed}", 1.0, seed) for seed in range(6)]
    alone, among = comparison.difference(others[0], base), comparison.differences([base, *others], base)
    assert set(among) == {"m1", "m2", "m3", "m4", "m5"}
    growth = (among["m1"].high - among["m1"].low) / (alone.high - alone.low)
    assert growth == pytest.approx(stats.norm.isf(0.005) / stats.norm.isf(0.025), rel=0.05)


def test_runs_pair_by_content_whatever_their_order_in_the_file():
    a, b = method("a", 1.5), method("b", 1.0)
    last, stored = len(RIG.runs) - 1, b.predictions
    stored = replace(stored, run=last - stored.run, support_run=last - stored.support_run)
    reordered = Row(b.header, replace(RIG, runs=RIG.runs[::-1]), stored)
    assert vars(comparison.difference(a, reordered)) == pytest.approx(vars(comparison.difference(a, b)))


def test_identical_methods_differ_by_an_interval_around_zero():
    gap = comparison.difference(method("a", 1.0), method("b", 1.0))
    assert gap.low < gap.mean == 0 < gap.high


def test_three_runs_cannot_declare_a_winner():
    rig, calls = catalogue_of(["a", "b", "c"], 2), np.eye(3)[:, None]
    right, wrong = (row_of(rig, [([0, 2, 4], [1, 3, 5], p)], method=m) for m, p in [("r", calls), ("w", 1 - calls)])
    assert comparison.ranks([right, wrong]) == {"r": 1, "w": 1}


@pytest.mark.parametrize(
    "change",
    [
        {"tasks_id": "u"},
        {"data_id": "e"},
        {"budget": "quick"},
        {"channel_kinds": ("current",)},
        {"promise": Promise(transductive=True)},
    ],
)
def test_rows_that_had_different_inputs_are_ranked_apart(change):
    a, b, c = method("a", 1), method("b", 1, window=64), method("c", 1, **change)
    assert comparison.comparable([a, b, c]) == [[a, b], [c]]


@pytest.mark.parametrize("change", [{"dev": True}, {"promise": Promise(leak="shared runs")}, {"status": "failed"}])
def test_leaky_development_and_failed_rows_are_never_ranked(change):
    assert comparison.comparable([method("a", 1, **change)]) == []
