"""Plugins that cost next to nothing, so that what is timed is rigbench itself."""

import numpy as np

import rigbench


@rigbench.register("noise")
class Noise(rigbench.Dataset):
    """Two classes of white noise."""

    runs: int = 24
    samples: int = 128

    def catalogue(self) -> rigbench.Catalogue:
        runs = tuple(rigbench.Run(f"{n:06}", "ab"[n % 2], sample_rate=1000) for n in range(self.runs))
        return rigbench.Catalogue(runs, (rigbench.Channel("x"),), windowing=rigbench.Windowing(64, 2), simulated=True)

    def load(self, run: rigbench.Run) -> rigbench.Signal:
        return rigbench.Signal(np.random.default_rng(int(run.id)).normal(size=(1, self.samples)), ("x",))


@rigbench.register("guess")
class Guess(rigbench.Method):
    """Every class is as likely."""

    def fit(self, support: rigbench.Batch, validation: rigbench.Batch | None) -> None:
        pass

    def predict_proba(self, query: rigbench.Batch) -> np.ndarray:
        return np.full((len(query), len(query.classes)), 1 / len(query.classes))
