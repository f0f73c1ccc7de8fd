"""The parts, each beside its peer where it has one. Run with pytest; `run.py` does."""

import numpy as np
import pytest

import rigbench
from rigbench.data.measuring import measured
from rigbench.plugins.features.statistics import Statistics
from rigbench.registry.registry import Registry
from rigbench.scoring.summary import summarise
from rigbench.store.results import read_row, write_row
from rigbench.tasks.drawing import draw_tasks

RATE = 12_800
IN_BOTH = {
    "statistical": ["Mean", "Standard deviation", "Root mean square", "Peak to peak distance", "Skewness", "Kurtosis"],
    "temporal": ["Zero crossing rate"],
    "spectral": ["Spectral centroid", "Spectral spread"],
}


@pytest.fixture(params=[(48, 4096), (48, 1000), (6, 65_536)], ids=lambda shape: "{}x{}".format(*shape))
def windows(request, benchmark):
    benchmark.group = f"statistics {request.node.callspec.id}"
    return np.random.default_rng(0).normal(size=request.param)


def test_statistics_all_sixteen(benchmark, windows):
    given = rigbench.Windows(windows[:, None], (rigbench.Channel("x"),), RATE)
    assert benchmark(Statistics().compute, given).shape == (len(windows), 16)


def test_tsfel_nine_of_them(benchmark, windows):
    import tsfel

    every = tsfel.get_features_by_domain()
    chosen = {domain: {name: every[domain][name] for name in names} for domain, names in IN_BOTH.items()}
    extract = tsfel.time_series_features_extractor
    table = benchmark(extract, chosen, list(windows[:, :, None]), fs=RATE, verbose=0, n_jobs=None)
    assert table.shape == (len(windows), 9)


@pytest.fixture(scope="module")
def row():
    return rigbench.run("motor-sim", "knn", "cross-speed", out=None).rows[0]


def test_draw_and_audit_135_tasks(benchmark):
    registry = Registry()
    catalogue = measured(registry.build(rigbench.Dataset, "motor-sim"))
    _, settings = benchmark(draw_tasks, catalogue, registry.build(rigbench.Protocol, "cross-speed"), rigbench.Draw())
    assert len(settings[0].tasks) == 135


def test_write_a_row(benchmark, row, tmp_path):
    benchmark(write_row, tmp_path / "row.parquet", row)
    assert read_row(tmp_path / "row.parquet").header == row.header


def test_read_and_score_a_row_with_its_interval(benchmark, row, tmp_path):
    write_row(tmp_path / "row.parquet", row)
    assert benchmark(lambda: summarise(read_row(tmp_path / "row.parquet")))["tasks"] == 135
