"""The motor study's methods, and what their pretraining is given."""

from dataclasses import replace

import numpy as np
import pytest
from fakes import Tones
from tabular_batches import batch, fitted

import rigbench
from rigbench import Batch, Signal, Windowing
from rigbench.plugins.datasets.motor_sim import MotorSim
from rigbench.plugins.methods.feature_proto import FeatureProto
from rigbench.plugins.methods.maml.meta import MetaTrainer, like_validation
from rigbench.plugins.methods.rpn.encoder import Encoder, fault_labels, pretraining_network
from rigbench.plugins.shared import mcc5

pytest.importorskip("torch")

from rigbench.plugins.methods.maml.second_order import layer_types
from rigbench.plugins.shared.networks import training
from rigbench.plugins.shared.networks.backbone import Backbone

LABELS = list(mcc5.STATES)
SMALL = ["rpn:epochs=1", "embedding-xgboost:epochs=1,n_estimators=10", "maml:episodes=2", "anil:episodes=2"]


class Stamped(MotorSim):
    """The motor's catalogue, with each run's signal equal to the number of its label."""

    def catalogue(self):
        return replace(super().catalogue(), windowing=Windowing(16, 1))

    def read(self, run, channels, spans):
        return [np.full((len(channels), stop - start), float(LABELS.index(run.label))) for start, stop in spans]


class Unnamed(Tones):
    """No components, and one channel."""

    def catalogue(self):
        usual = super().catalogue()
        runs = tuple(replace(run, levels=()) for run in usual.runs)
        return replace(usual, runs=runs, components=(), channels=usual.channels[:1])

    def load(self, run):
        levels = next(own.levels for own in super().catalogue().runs if own.id == run.id)
        return Signal(super().load(replace(run, levels=levels)).values[:1], ("x",))


def run(dataset, methods, protocols):
    return rigbench.run(dataset, methods, protocols, seeds=[1], episodes=1, jobs=0, out=None)


@pytest.fixture
def pretrainings(monkeypatch):
    """The batches that each pretraining gets, in place of the training itself."""
    calls = []

    def spy(backbone):
        def train(self, source, validation, context, checkpoint):
            calls.append((source, validation))
            return training.weights(backbone)

        return train

    monkeypatch.setattr(Encoder, "train", spy(Backbone(3)))
    monkeypatch.setattr(MetaTrainer, "train", spy(Backbone(3, layer_types("cpu"))))
    for pretrainer in (Encoder, MetaTrainer):
        monkeypatch.setattr(pretrainer, "estimate", lambda *_: 0.0)
    return calls


def stamps(batch):
    return {LABELS[int(stamp)] for stamp in batch.x[:, 0, 0]}


def test_the_rpn_has_373902_parameters_and_1408_running_statistics():
    network = pretraining_network(3, 14)
    assert sum(parameter.numel() for parameter in network.parameters()) == 373_902
    assert sum(buffer.numel() for name, buffer in network.named_buffers() if "running" in name) == 1_408


@pytest.mark.parametrize("method", ["rpn", "anil"])
def test_no_test_class_reaches_pretraining(pretrainings, method):
    assert run(Stamped(), method, "run-disjoint").records[0]["status"] == "ok"
    for fold, (source, validation) in zip(mcc5.FOLDS, pretrainings, strict=True):
        assert stamps(validation) == set(fold.validation)
        assert stamps(source) == set(LABELS) - {*fold.test, *fold.validation}
        assert (len(set(source.run)), len(set(validation.run))) == (228, 24)


def test_the_encoder_learns_14_labels_and_meta_training_takes_the_four_training_classes(pretrainings):
    run(Stamped(), "rpn", "run-disjoint")
    table = ["BBO DEI SEI WO", "BBO DEO SEO WI", "BOI BBI DEI WO"]
    for names, (source, validation) in zip(table, pretrainings, strict=True):
        assert stamps(like_validation(source, validation)) == {mcc5.ABBREVIATIONS[name] for name in names.split()}
        labels = fault_labels(source)
        assert labels.shape[1] == 14
        assert np.bincount(labels.sum(axis=1).astype(int)).tolist() == [12, 168, 48]


def test_one_encoder_a_fold_serves_both_methods_and_every_protocol(pretrainings):
    results = run(Stamped(), SMALL[:2], ["run-disjoint", "run-disjoint:shots=1", "cross-load"])
    assert {record["status"] for record in results.records} == {"ok"}
    assert len(pretrainings) == 3


@pytest.mark.parametrize("dataset", [Tones(), Unnamed()], ids=["components", "labels"])
def test_every_network_runs_with_ways_and_no_validation_classes(dataset):
    records = run(dataset, SMALL, "run-disjoint:ways=2").records
    assert [record["status"] for record in records] == ["ok"] * 4
    # Three run vectors per class are too few for XGBoost to split.
    assert all(record["macro_f1"] > 0.8 for record in records if record["method"] != "embedding-xgboost")


@pytest.mark.parametrize("name", ["rpn", "maml", "anil"])
def test_a_pretrained_network_embeds_each_window(name):
    support = replace(batch(runs=1, windows=2), x=np.random.default_rng(0).normal(size=(8, 1, 64)).astype("f"))
    backbone = Backbone(1) if name == "rpn" else Backbone(1, layer_types("cpu"))
    embedding = fitted(name, support, pretrained=training.weights(backbone)).embed(support)
    assert np.unique(embedding, axis=0).shape == (8, 128)


@pytest.mark.parametrize("protocol", ["run-disjoint", "run-disjoint:ways=3"])
def test_too_few_source_classes_skip_with_the_remedy(protocol):
    for record in run(Tones(), [SMALL[0], SMALL[3]], protocol).records:
        assert record["status"] == "skipped" and "ways=N" in record["reason"]


def test_feature_proto_takes_the_cosine_between_scaled_run_means():
    def batch(x, run, y=None):
        truth = None if y is None else (np.array(y), np.zeros((len(y), 0)))
        nothing = {"order": np.zeros(len(x)), "speed_rpm": np.zeros(len(x)), "states": np.zeros((2, 0))}
        return Batch(x=np.array(x, float), run=np.array(run), classes=("a", "b"), truth=truth, **nothing)

    method = FeatureProto()
    # The run means (1, 10) and (3, 30) scale to (-1, -1) and (1, 1), and the query's (5, 20) to (3, 0).
    method.fit(batch([[0, 10], [2, 10], [3, 0], [3, 60]], [1, 1, 0, 0], [0, 0, 1, 1]), None)
    second = 1 / (1 + np.exp(-10 * 2 * np.sqrt(0.5)))
    np.testing.assert_allclose(method.predict_proba(batch([[9, 0], [1, 40]], [0, 0])), [[1 - second, second]] * 2)
