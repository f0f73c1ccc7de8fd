"""The printer study's features."""

from collections.abc import Sequence

import numpy as np

import rigbench


@rigbench.register("means")
class Means(rigbench.Features):
    """Each channel's mean over the window."""

    def names(self, channels: Sequence[rigbench.Channel]) -> list[str]:
        return [channel.name for channel in channels]

    def compute(self, windows: rigbench.Windows) -> np.ndarray:
        return windows.x.mean(axis=2)
