import numpy as np
import pytest
from scipy import stats

from rigbench import Channel, Windows
from rigbench.plugins.features.statistics import Statistics


def computed(*signals):
    channels = tuple(Channel(name) for name in "xyz"[: len(signals)])
    values = Statistics().compute(Windows(np.array([signals], float), channels, 1.0))
    return dict(zip(Statistics().names(channels), values[0], strict=True))


def test_moments_equal_scipys():
    x = np.random.default_rng(0).gamma(2, size=4096) - 1
    found = computed(-x, x)
    expected = {
        "mean": x.mean(),
        "sd": x.std(),
        "rms": np.sqrt(np.mean(x**2)),
        "peak": np.abs(x).max(),
        "range": np.ptp(x),
        "crest factor": np.abs(x).max() / np.sqrt(np.mean(x**2)),
        "skewness": stats.skew(x),
        "kurtosis": stats.kurtosis(x, fisher=False),
        "zero-crossing rate": np.mean(np.diff(x < 0)),
    }
    assert {name: found[f"y {name}"] for name in expected} == pytest.approx(expected)
    assert found["x peak"] == found["y peak"]


def test_two_tones_on_a_band_edge_give_the_worked_spectrum():
    turn = 2 * np.pi * np.arange(4096) / 4096
    found = computed(5 + np.sin(511 * turn) + 2 * np.sin(1536 * turn))  # Powers 1 and 4; the offset is ignored.
    low, high = 511 / 2048, 1536 / 2048
    assert [found[f"x band {n}"] for n in (1, 2, 3, 4)] == pytest.approx([0.2, 0, 0, 0.8], abs=1e-9)
    assert found["x dominant frequency"] == high
    assert found["x centroid"] == pytest.approx(0.2 * low + 0.8 * high)
    assert found["x bandwidth"] == pytest.approx(0.4 * (high - low))


@pytest.mark.parametrize("length", [1, 2, 61, 4096])
def test_a_constant_window_gives_finite_values(length):
    assert np.isfinite(list(computed(np.zeros(length), np.full(length, 1e6)).values())).all()
