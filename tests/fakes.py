"""A tiny dataset and a tiny method, for tests of everything between them."""

import itertools

import numpy as np

import rigbench
from rigbench import Catalogue, Channel, Run, Signal, Windowing

STATES = {"healthy": (0, 0), "gear": (1, 0), "shaft": (0, 1), "gear_and_shaft": (1, 1)}


class Tones(rigbench.Dataset):
    """Each faulty component adds a tone of its own to noise. Runs cycle through three speeds and two loads."""

    runs: int = 6
    classes: int = 4
    samples: int = 512
    noise: float = 0.5
    seed: int = 0

    def catalogue(self):
        runs = [
            Run(
                f"{label}-{number:02}",
                label,
                levels=levels,
                columns={"speed_rpm": 600.0 * (1 + number % 3), "load": "ab"[number % 2], "specimen": label},
                sample_rate=1000.0,
            )
            for label, levels in itertools.islice(STATES.items(), self.classes)
            for number in range(self.runs)
        ]
        channels = (Channel("x", "vibration"), Channel("y", "vibration"))
        return Catalogue(
            tuple(runs), channels, components=("gear", "shaft"), windowing=Windowing(64, 4), simulated=True
        )

    def load(self, run):
        rng = np.random.default_rng([self.seed, *run.id.encode()])
        time = np.arange(self.samples)
        tones = run.levels[0] * np.sin(0.4 * time) + run.levels[1] * np.sin(2.0 * time)
        return Signal(tones + rng.normal(0, self.noise, (2, self.samples)), ("x", "y"))


class Centroid(rigbench.Method):
    """The nearest class mean, on features scaled by the support."""

    sharpness: float = 1.0

    def fit(self, support, validation):
        self.scale = support.x.std(axis=0) + 1e-9
        self.means = np.stack([support.x[support.y == k].mean(axis=0) for k in range(len(support.classes))])

    def predict_proba(self, query):
        distance = (((query.x[:, None] - self.means) / self.scale) ** 2).mean(axis=2)
        odds = np.exp(-self.sharpness * (distance - distance.min(axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True)
