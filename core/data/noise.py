"""White noise that depends on the recording alone, so that every method and every window gets the same."""

from collections.abc import Sequence

import numpy as np

from rigbench.contracts.catalogue import Run
from rigbench.hashing import digest


def white_noise(run: Run, channels: Sequence[str], clean: str | None, values: np.ndarray) -> np.ndarray:
    """Noise with the variance of each channel of `values`, (channels, samples). The channel `clean` gets none."""
    noise = np.zeros(values.shape)
    for name, row, noise_row in zip(channels, values, noise, strict=True):
        if name != clean:
            np.random.default_rng(int(digest(run.identity, name), 16)).standard_normal(out=noise_row)
            noise_row *= np.nanstd(row.astype(np.float64))
    return noise
