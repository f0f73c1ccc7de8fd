"""Sharing GPUs between workers, and the networks on every GPU that this computer has."""

from types import SimpleNamespace

import numpy as np
import pytest
from fakes import Centroid, Tones
from rogues import TellsItsCard

import rigbench
from rigbench import InputError, Needs
from rigbench.runner import devices, runner

torch = pytest.importorskip("torch")

HAS = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
GPUS = [
    pytest.param(name, marks=pytest.mark.skipif(not here, reason=f"no {name} device")) for name, here in HAS.items()
]
PRETRAINED = ["rpn:epochs=2", "maml:episodes=2", "anil:episodes=2"]
BACKBONES = ["wdcnn", "ticnn", "resnet1d", "transformer", "stft-cnn"]
ADAPTED = ["adabn", "coral", "mmd", "dann", "group-dro"]


class Unseeded(Centroid):
    """Draws on the device, with no seed of its own."""

    def needs(self):
        return Needs(packages=("torch",), device=True)

    def fit(self, support, validation):
        self._row = torch.rand(len(support.classes), device=self.context.device).softmax(dim=0).cpu().numpy()

    def predict_proba(self, query):
        return np.tile(self._row, (len(query), 1))


@pytest.fixture
def cards(monkeypatch):
    def with_gigabytes(*sizes):
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(runner, "local_device", lambda requested: "cuda")
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(sizes))
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda i: SimpleNamespace(total_memory=sizes[i] * 1e9))

    return with_gigabytes


def workers(**options):
    (row,) = rigbench.run(Tones(), TellsItsCard(), "run-disjoint", episodes=20, out=None, **options).rows
    return {(tables["worker"][0]["card"], tables["worker"][0]["process"]) for tables in row.tables}


def test_cards_take_workers_in_turn_while_they_have_memory(cards, monkeypatch):
    cards(8, 2, 80)
    assert "".join(slot["CUDA_VISIBLE_DEVICES"] for slot in devices.gpu_slots("cuda")) == "01202222222"
    cards(4, 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5, GPU-8f2a")
    assert [slot["CUDA_VISIBLE_DEVICES"] for slot in devices.gpu_slots("cuda")] == ["5", "GPU-8f2a"]


def test_many_cores_do_not_crowd_a_small_card(cards, monkeypatch):
    cards(6)
    monkeypatch.setattr(runner, "cores", lambda: 4)
    assert [card for card, _ in workers()] == ["0"]


def test_each_worker_sees_only_its_own_card(cards):
    cards(6, 6)
    assert sorted(card for card, _ in workers(jobs=2)) == ["0", "1"]


@pytest.mark.parametrize("device", [name for name, here in HAS.items() if not here])
def test_a_missing_device_is_refused(device):
    with pytest.raises(InputError, match=f"finds no {device.upper()} device"):
        rigbench.run(Tones(), Centroid(), "run-disjoint", device=device)


def probabilities(monkeypatch, cache, method, protocol, device, jobs=0):
    monkeypatch.setenv("RIGBENCH_CACHE", str(cache))
    rows = rigbench.run(Tones(), method, protocol, budget="quick", device=device, jobs=jobs, out=None).rows
    assert {(row.header.status, row.header.hardware["device"]) for row in rows} == {("ok", device)}
    return np.concatenate([row.predictions.probabilities for row in rows])


@pytest.mark.parametrize("device", ["cpu", *GPUS])
def test_a_users_method_is_seeded_on_its_device(monkeypatch, tmp_path, device):
    first, second = (probabilities(monkeypatch, tmp_path / name, Unseeded(), "run-disjoint", device) for name in "ab")
    assert np.array_equal(first, second)


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("method", [*BACKBONES, *ADAPTED, *PRETRAINED])
def test_a_network_on_a_gpu_repeats_itself_and_decides_as_on_the_cpu(monkeypatch, tmp_path, method, device):
    protocol = "cross-speed:source=rest,unlabelled=query" if method in ADAPTED else "run-disjoint:ways=2"
    on_cpu = probabilities(monkeypatch, tmp_path / "cpu", method, protocol, "cpu")
    here, in_workers = (probabilities(monkeypatch, tmp_path / str(n), method, protocol, device, n) for n in (0, None))
    np.testing.assert_allclose(here, in_workers, atol=0.01)
    assert np.mean(here.argmax(axis=1) == on_cpu.argmax(axis=1)) > 0.9
