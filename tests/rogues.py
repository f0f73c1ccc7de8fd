"""Methods that misbehave, or report on how they are treated. Workers import them from here."""

import os
import time
import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
from fakes import Centroid, Tones

import rigbench


class ScalesOnQuery(Centroid):
    def predict_proba(self, query):
        self.scale = query.x.std(axis=0) + 1e-9
        return super().predict_proba(query)


class Raises(Centroid):
    def fit(self, support, validation):
        raise ValueError("no luck in /home/someone/secret/model.py")


class Crashes(Centroid):
    def fit(self, support, validation):
        os.abort()


class EatsMemory(Centroid):
    def fit(self, support, validation):
        np.ones(2**50)


class Hangs(Centroid):
    def fit(self, support, validation):
        time.sleep(600)


class Careless(Centroid):
    """Draws from the global generator, and prints."""

    def fit(self, support, validation):
        print("noise from Python")
        super().fit(support, validation)
        self.means = self.means + np.random.normal(0, 0.3, self.means.shape) * self.scale


class Logged(Careless):
    """Leaves a file in `$FIT_LOG`, named after its process, for each fit."""

    seconds: float = 0.0

    def fit(self, support, validation):
        Path(os.environ["FIT_LOG"], f"{os.getpid()}-{uuid.uuid4().hex}").touch()
        time.sleep(self.seconds)
        super().fit(support, validation)


class SourceMean(rigbench.Pretrainer):
    def train(self, source, validation, context, checkpoint):
        Path(os.environ["FIT_LOG"], f"pretrained-{uuid.uuid4().hex}").write_text(",".join(source.classes))
        return {"mean": source.x.mean(axis=0)}


class Pretrained(Centroid):
    def pretrainer(self, shots):
        return SourceMean()

    def fit(self, support, validation):
        assert self.context.pretrained["mean"].shape == support.x.shape[1:]
        super().fit(support, validation)


class Favours(rigbench.Method):
    weights: Path | None = None
    weights_name: str = ""
    favourite = 0

    def fit(self, support, validation):
        if file := self.weights or self.weights_name:
            self.favourite = int(Path(file).read_text())

    def predict_proba(self, query):
        return np.eye(len(query.classes))[[self.favourite] * len(query)]


class SavesHelper(Tones):
    """Like a user who saves a file while the runs are read."""

    def read(self, run, channels, spans):
        if text := os.environ.get("SAVE"):
            Path("helper.py").write_text(text)
        return super().read(run, channels, spans)


class HangingFeatures(rigbench.Features):
    def names(self, channels):
        return ["nothing"]

    def compute(self, windows):
        Path(os.environ["FIT_LOG"], uuid.uuid4().hex).touch()
        time.sleep(600)


class HangingTones(Tones):
    where: str = "load"

    def catalogue(self):
        time.sleep(600 * (self.where == "catalogue"))
        return super().catalogue()

    def read(self, run, channels, spans):
        time.sleep(600 * (self.where == "read"))
        return super().read(run, channels, spans)

    def load(self, run):
        time.sleep(600 * (self.where == "load"))
        return super().load(run)


class Bearing(Tones):
    """Its fault order comes from a file that no cache key covers."""

    def catalogue(self):
        catalogue, machine = super().catalogue(), rigbench.Machine(bpfo=float(Path("bpfo").read_text()))
        return replace(catalogue, runs=tuple(replace(run, machine=machine) for run in catalogue.runs))


class FaultOrder(rigbench.Features):
    def names(self, channels):
        return ["bpfo"]

    def compute(self, windows):
        return np.full((len(windows.x), 1), windows.machine.bpfo or 0)


class ReportsMachine(Centroid):
    def view(self, rig):
        return rigbench.View(features=FaultOrder())

    def fit(self, support, validation):
        super().fit(support, validation)
        self.seen = {"batch": np.unique(support.machine["bpfo"]), "features": np.unique(support.x)}

    def describe(self):
        return {"seen": [self.seen]}


class TellsItsCard(Centroid):
    def needs(self):
        return rigbench.Needs(device=True)

    def describe(self):
        return {"worker": [{"card": os.environ.get("CUDA_VISIBLE_DEVICES"), "process": os.getpid()}]}
