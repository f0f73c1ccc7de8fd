"""The shared training loop, and methods that only write `build`."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from fakes import Tones
from tabular_batches import STATES, batch, fitted

import rigbench
from rigbench import Context
from rigbench.plugins.shared.networks.method import NetworkMethod
from rigbench.plugins.shared.splits import inner_folds
from rigbench.store.cache import Slot

torch = pytest.importorskip("torch")
nn = torch.nn

from rigbench.plugins.shared.networks import layers, training  # noqa: E402


def train_small(epochs, losses=None, stop_after=None, **options):
    """A network with channels-last weights, dropout and batch statistics. Each epoch's weights are recorded."""
    seen = []
    with training.repeatable(0, "cpu"):
        convolution = [layers.AsImage(), layers.Convolution(2, 4, 3), nn.Flatten()]
        network = nn.Sequential(*convolution, nn.BatchNorm1d(4), nn.Dropout(0.3), nn.Linear(4, 1))
        x = torch.randn(20, 2, 3)

        def steps(rng):
            if len(seen) == stop_after:
                raise KeyboardInterrupt
            for rows in training.batches(len(x), 8, rng, "cpu"):
                network(x[rows]).square().mean().backward()
                yield
            seen.append(training.weights(network))

        judge = iter(losses).__next__ if losses else None
        optimiser = torch.optim.AdamW(network.parameters(), 0.05, fused=True)
        best_epoch = training.train(network, optimiser, steps, judge, epochs=epochs, seed=1, **options)
    return training.weights(network), seen, best_epoch


def test_training_stops_after_its_patience_and_keeps_the_best_epoch():
    final, seen, best_epoch = train_small(9, [3.0, 1.0, 2.0, 1.5, 0.1], patience=2)
    assert (len(seen), best_epoch) == (4, 2)
    np.testing.assert_equal(final, seen[1])


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path):
    checkpoint = Slot(tmp_path / "checkpoint")
    with pytest.raises(KeyboardInterrupt):
        train_small(5, stop_after=3, checkpoint=checkpoint)
    resumed, seen, _ = train_small(5, checkpoint=checkpoint)
    assert len(seen) == 2
    np.testing.assert_equal(resumed, train_small(5)[0])


def test_the_best_epoch_survives_an_interruption(tmp_path):
    checkpoint = Slot(tmp_path / "checkpoint")
    _, seen, _ = train_small(2, [1.0, 2.0], checkpoint=checkpoint)
    np.testing.assert_equal(train_small(3, [3.0], checkpoint=checkpoint)[0], seen[0])


def test_training_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    train_small(1)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(("count", "size"), [(65, 64), (3, 2), (5, 1)])
def test_no_batch_holds_a_single_window(count, size):
    batches = training.batches(count, size, np.random.default_rng(0), "cpu")
    assert min(map(len, batches)) >= 2
    assert sorted(torch.cat(batches).tolist()) == list(range(count))


class Small(NetworkMethod):
    extra_outputs: int = 0

    def build(self, channels, samples, classes):
        pooled = [nn.Conv1d(channels, 16, 9), nn.BatchNorm1d(16), nn.ReLU(), nn.AdaptiveAvgPool1d(1), nn.Flatten()]
        return nn.Sequential(*pooled, nn.LazyLinear(classes + self.extra_outputs))


def run_one(method, protocol="run-disjoint"):
    return rigbench.run(Tones(), method, protocol, seeds=[1], episodes=1, jobs=0, out=None).records[0]


@pytest.mark.parametrize("protocol", ["run-disjoint", "run-disjoint:shots=1", "run-holdout"])
@pytest.mark.parametrize("patience", [None, 10])
def test_a_module_with_only_a_constructor_learns(protocol, patience):
    assert run_one(Small(epochs=10, learning_rate=0.02, patience=patience), protocol)["macro_f1"] > 0.9


def test_by_default_a_network_learns_its_support_though_held_out_runs_mislead():
    # Each run has a tone of its own, as each damaged bearing has its own sound. The held-out run of each class
    # sounds most like the other class's training run.
    support, rng = batch(STATES[:2], runs=2, windows=6), np.random.default_rng(0)
    held = np.isin(np.arange(24), inner_folds(support, Context(seed=42))[-1][1])
    tones = 0.5 + 1.5 * (support.y ^ held) + 0.3 * held
    x = np.sin(tones[:, None, None] * np.arange(64)) + rng.normal(0, 0.1, (24, 1, 64))
    support = replace(support, x=x.astype(np.float32))

    def training_loss(**parameters):
        method = fitted(Small(learning_rate=0.01, **parameters), support, budget="full")
        return -np.log(method.predict_proba(support)[np.arange(24), support.y]).mean()

    assert training_loss() < 0.05
    assert training_loss(patience=10) > 0.3  # Chance is 0.69.


def test_a_module_with_the_wrong_outputs_is_told_the_right_shape():
    assert "(windows, classes), here (2, 4)" in run_one(Small(extra_outputs=1))["reason"]


def test_naming_a_network_method_does_not_import_torch():
    names = "wdcnn ticnn resnet1d transformer stft_cnn adabn coral mmd dann group_dro rpn maml"
    imports = ", ".join(f"rigbench.plugins.methods.{name}" for name in names.split())
    subprocess.run([sys.executable, "-c", f"import sys, {imports}; assert 'torch' not in sys.modules"], check=True)


def signals(seed=0):
    windows = batch(STATES[:2], runs=2, windows=6)
    x = np.random.default_rng(seed).normal(windows.y[:, None, None], 1, (24, 1, 64))
    return replace(windows, x=x.astype(np.float32), domain=windows.y + 3)


class Recording(Small):
    """Keeps what each step saw."""

    def __post_init__(self):
        self.builds, self.seen = 0, []

    def build(self, channels, samples, classes):
        self.builds += 1
        return super().build(channels, samples, classes)

    def build_optimiser(self, parameters):
        self.built_optimiser = super().build_optimiser(parameters)
        return self.built_optimiser

    def loss(self, network, x, y):
        assert torch.equal(self.domains, y + 3)
        self.seen.append((self.progress, self.built_optimiser.param_groups[0]["lr"]))
        return super().loss(network, x, y)


@pytest.mark.parametrize("patience", [None, 2])
def test_build_runs_once_and_a_step_counter_counts_only_the_kept_training(patience):
    method = fitted(Recording(epochs=3, patience=patience), signals(), budget="full")
    assert method.builds == 1
    assert len(method.seen) == 4 * method.describe()["training"][0]["epochs"]


@pytest.mark.parametrize(
    ("optimiser", "schedule", "factors"),
    [
        ("AdamW", "constant", [1, 1, 1, 1]),
        ("SGD", "step", [1, 1, 0.1, 0.01]),
        ("Adam", "cosine", [0.1, 0.5 + 0.5**1.5, 0.5, 0.5 - 0.5**1.5]),
    ],
)
def test_the_loss_sees_domains_and_progress_and_the_rate_follows_its_schedule(optimiser, schedule, factors):
    method = fitted(Recording(epochs=2, optimiser=optimiser.lower(), schedule=schedule), signals(), budget="full")
    progress, rates = np.array(method.seen).T
    assert type(method.built_optimiser).__name__ == optimiser
    np.testing.assert_allclose(progress, np.arange(8) / 8)
    np.testing.assert_allclose(rates[::2], 0.001 * np.array(factors))


def test_the_curve_has_each_epoch_and_validation_changes_no_prediction():
    validation = signals(1)
    plain, validated = (
        fitted(Small(epochs=4, learning_rate=0.02), signals(), part, budget="full") for part in (None, validation)
    )
    probabilities, curve = validated.predict_proba(validation), validated.describe()["curve"]
    np.testing.assert_array_equal(plain.predict_proba(validation), probabilities)
    assert [record["epoch"] for record in curve] == [1, 2, 3, 4]
    assert curve[-1]["loss"] < curve[0]["loss"]
    assert curve[-1]["accuracy"] == 1
    expected = -np.log(probabilities[np.arange(24), validation.y]).mean()
    assert curve[-1]["validation_loss"] == pytest.approx(expected, abs=1e-5)
    assert set(plain.describe()["curve"][0]) == {"epoch", "loss", "accuracy"}


class HeadFirst(nn.Module):
    """Its layers run in another order than they are declared in."""

    def __init__(self):
        super().__init__()
        self.head, self.hidden, self.unused = nn.Linear(7, 2), nn.Linear(64, 7), nn.Linear(5, 2)

    def forward(self, x):
        return self.head(self.hidden(x.flatten(1)))


@pytest.mark.parametrize(
    ("network", "dimensions"),
    [
        (HeadFirst, 7),
        (lambda: nn.Sequential(nn.Conv1d(1, 5, 9), nn.Conv1d(5, 2, 1), nn.AdaptiveAvgPool1d(1), nn.Flatten()), 5),
        (lambda: nn.Sequential(HeadFirst(), nn.BatchNorm1d(2), nn.LogSoftmax(dim=1)), 7),
        (lambda: nn.Sequential(nn.Flatten(), nn.Linear(64, 2)), 2),
    ],
)
def test_the_embedding_is_the_input_of_the_layer_that_gives_the_logits(network, dimensions):
    class Given(NetworkMethod):
        def build(self, channels, samples, classes):
            return network()

    assert fitted(Given(epochs=1), signals()).embed(signals()).shape == (24, dimensions)


def test_a_method_can_name_its_output_layer():
    class Early(Small):
        def output_layer(self, network):
            return network[0]

    method = fitted(Early(epochs=1), signals())
    np.testing.assert_allclose(method.embed(signals()), method.inputs(signals()).mean(dim=2), atol=1e-6)


def test_a_window_of_several_segments_is_predicted_from_their_mean_embedding():
    method = fitted(Small(epochs=1, segment=24), signals())
    logits = method.network[-1](torch.tensor(method.embed(signals()), dtype=torch.float32))
    np.testing.assert_allclose(logits.softmax(dim=1).detach(), method.predict_proba(signals()), atol=1e-6)


def test_batch_normalisation_gets_the_statistics_that_it_will_meet_without_dropout():
    network, x = nn.Sequential(nn.Dropout(0.5), nn.BatchNorm1d(1)), 3 + 2 * torch.randn(400, 1, 8)
    training.update_batch_norm(network, x, 100, np.random.default_rng(0))
    assert network[1].running_mean.item() == pytest.approx(x.mean().item())
    assert network[1].running_var.item() == pytest.approx(x.var().item(), rel=0.01)
    assert network[1].momentum == 0.1
