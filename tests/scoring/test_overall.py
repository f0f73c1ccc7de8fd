from dataclasses import astuple, replace

import numpy as np
import pytest
from scored_rows import catalogue_of, random_row

from rigbench.scoring.differences import margins
from rigbench.scoring.fits import seconds_per_task
from rigbench.scoring.intervals import interval, spread
from rigbench.scoring.overall import shared_recordings, weighted_means

RIG = catalogue_of("abc", 12)
TABLE = [spread(random_row(RIG, skill, seed)) for seed, skill in enumerate((1.0, 2.0, 9.0))]


@pytest.mark.parametrize("copies", [1, 4])
def test_one_table_keeps_its_own_intervals_however_often_its_recordings_are_used(copies):
    means = weighted_means([TABLE] * copies, np.full(copies, 1 / copies), shared_recordings([RIG] * copies), 3)
    for score, estimate in zip(means.scores, TABLE, strict=True):
        assert astuple(score)[:3] == pytest.approx(astuple(interval(estimate))[:3])
    assert means.margins == pytest.approx(margins(TABLE, 3))


def test_four_independent_datasets_about_halve_the_widths():
    means, single = weighted_means([TABLE] * 4, np.full(4, 0.25), np.eye(4), 1), interval(TABLE[0])
    assert (means.scores[0].high - means.scores[0].low) / (single.high - single.low) == pytest.approx(0.5, abs=0.03)
    assert means.margins[0, 1] / margins(TABLE, 1)[0, 1] == pytest.approx(0.5, abs=0.08)


def test_recordings_are_shared_by_content_or_as_part_of_a_combined_dataset():
    namesakes = replace(RIG, runs=tuple(replace(run, identity=f"other {run.id}") for run in RIG.runs))
    assert shared_recordings([RIG, namesakes]) == pytest.approx(np.eye(2))
    members = [("one", RIG), ("two", catalogue_of("xyz", 36))]
    runs = [
        replace(run, id=f"{name}/{run.id}", identity=f"rescaled {run.id}", columns={"dataset": name})
        for name, member in members
        for run in member.runs
    ]
    assert shared_recordings([RIG, replace(RIG, runs=tuple(runs))])[0, 1] == pytest.approx(36 / (36 * 144) ** 0.5)


def test_a_tasks_cost_includes_its_runs_features_and_the_pretraining():
    assert seconds_per_task(random_row(RIG, features_s=0.1, pretrain_s=2.0)) == pytest.approx(3.6 + 2 + 0.5 + 0.012)
    assert seconds_per_task(random_row(RIG, external=True)) is None
