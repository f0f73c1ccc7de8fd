"""The evidence for a named state: the features that set it apart, and spectra to compare."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.commands.fit.novelty import Neighbour
from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.dataset import Dataset, Signal
from rigbench.contracts.document import Chart, Series
from rigbench.data.reading import read_at_rate
from rigbench.dsp.spectra import log_power, mean_power

LEADING_FEATURES = 5
MAX_CHANNELS = 2
FRAME, MAX_SAMPLES = 2048, 2**18


@dataclass(frozen=True)
class LeadingFeature:
    """A feature's mean in a new recording, in the runs of the named state, and in those of `other_state`."""

    feature: str
    value: float
    state_value: float
    other_state: str
    other_value: float


def leading_features(support: Batch, recording: Batch, state: str, other_state: str) -> list[LeadingFeature]:
    """The features in which both the recording and the runs of `state` lie furthest to one side of `other_state`."""
    own, other = (support.x[support.y == support.classes.index(name)] for name in (state, other_state))
    value, own_mean, other_mean = (x.mean(axis=0) for x in (recording.x, own, other))
    state_gap = own_mean - other_mean
    gap = np.minimum(np.abs(state_gap), np.sign(state_gap) * (value - other_mean))
    # Among many features, some barely vary in a few runs by chance. The variance of all runs keeps them from leading.
    deviation = np.sqrt(own.var(axis=0) + other.var(axis=0) + 0.1 * support.x.var(axis=0))
    size = np.nan_to_num(np.divide(gap, deviation, out=np.zeros_like(gap), where=deviation > 1e-9 * np.abs(own_mean)))
    return [
        LeadingFeature(support.feature_names[i], float(value[i]), float(own_mean[i]), other_state, float(other_mean[i]))
        for i in np.argsort(-size, kind="stable")[:LEADING_FEATURES]
        if size[i] > 0
    ]


class Spectra:
    """Draws a new recording's spectrum beside those of labelled runs."""

    def __init__(self, dataset: Dataset, measured: Catalogue, catalogue: Catalogue) -> None:
        """`catalogue` is `measured` after harmonising."""
        self._dataset, self._measured, self._catalogue = dataset, measured, catalogue
        self._channels, self._rate = list(catalogue.default_channels), catalogue.runs[0].sample_rate

    def charts(self, signal: Signal, neighbours: Sequence[Neighbour]) -> list[Chart]:
        """For the channels that differ most from the last of `neighbours`. `signal` is at the labelled runs' rate."""
        rows = [signal.channels.index(name) for name in self._channels]
        excerpts = {f"{neighbour.state} ({neighbour.run})": self._excerpt(neighbour.run) for neighbour in neighbours}
        recording = signal.values[rows, slice(*_middle(signal.values.shape[1]))]
        frame = min(FRAME, *(x.shape[1] for x in (recording, *excerpts.values())))
        if frame < 4:
            return []
        levels = {name: self._decibels(x, frame) for name, x in {"This recording": recording, **excerpts}.items()}
        first, *_, last = levels.values()
        frequencies = [float(f"{value:.5g}") for value in np.fft.rfftfreq(frame, 1 / self._rate)[1:]]
        return [
            Chart(
                f"Spectrum of {self._channels[row]}",
                "lines",
                [Series(name, frequencies, level[row].round(1).tolist()) for name, level in levels.items()],
                "Frequency (Hz)",
                "Power density (dB)",
                caption="Each state is shown by its labelled run that is nearest to the recording.",
            )
            for row in np.argsort(-np.square(first - last).mean(axis=1), kind="stable")[:MAX_CHANNELS]
        ]

    def _excerpt(self, id: str) -> np.ndarray:
        span = _middle(self._catalogue.run(id).samples)
        return read_at_rate(self._rate, self._dataset, self._measured.run(id), self._channels, [span])[0]

    def _decibels(self, x: np.ndarray, frame: int) -> np.ndarray:
        """(channels, bins) the one-sided power density, without 0 Hz. A Hann window keeps 3/8 of the power."""
        density = mean_power(np.asarray(x, np.float64), frame)[:, 1:] * 2 / (3 / 8 * self._rate)
        return np.asarray(10 / np.log(10) * log_power(density))


def _middle(samples: int) -> tuple[int, int]:
    start = max(0, samples - MAX_SAMPLES) // 2
    return start, min(samples, start + MAX_SAMPLES)
