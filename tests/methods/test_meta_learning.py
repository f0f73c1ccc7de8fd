"""MAML's and ANIL's inner loop and meta-gradient."""

import copy
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn = torch.nn

from rigbench.plugins.methods.maml import adaptation  # noqa: E402
from rigbench.plugins.methods.maml.adaptation import HEAD, Episode, Learner  # noqa: E402
from rigbench.plugins.methods.maml.second_order import layer_types  # noqa: E402
from rigbench.plugins.shared.networks.backbone import Backbone  # noqa: E402
from rigbench.plugins.shared.networks.training import repeatable  # noqa: E402


@pytest.fixture
def episode():
    with repeatable(0, "cpu"):
        y = torch.arange(6) % 3
        support, query = torch.randn(2, 6, 2, 32, dtype=torch.float64)
        yield Episode(support, y, query, y, 3)


def smooth_backbone():
    """Without ReLU's corners, finite differences are exact enough to compare every weight."""
    return nn.Sequential(nn.Conv1d(2, 2, 3, 8), nn.GroupNorm(1, 2), nn.Tanh(), nn.Flatten()).double()


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors])


def numerical_slope(learner, episode, direction, step):
    parameters = list(learner.backbone.parameters())
    start, losses = flat(parameters).detach(), []
    for sign in (1, -1, 0):
        nn.utils.vector_to_parameters(start + sign * step * direction, parameters)
        losses += [learner.query_loss(episode)] if sign else []
    return (losses[0] - losses[1]) / (2 * step)


def meta_gradient(learner, episode):
    learner.backward(episode)
    return flat([parameter.grad for parameter in learner.backbone.parameters()])


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize(("whole", "steps"), [(True, 1), (True, 3), (False, 3)], ids=["one step", "maml", "anil"])
def test_the_meta_gradient_matches_finite_differences(episode, whole, steps, standardise):
    learner = Learner(smooth_backbone(), whole, steps, rate=0.5, standardise=standardise)
    gradient = meta_gradient(learner, episode)
    expected = [numerical_slope(learner, episode, axis, 1e-6) for axis in torch.eye(len(gradient), dtype=torch.float64)]
    np.testing.assert_allclose(gradient, expected, rtol=1e-5, atol=1e-8)


def test_mamls_meta_gradient_matches_a_finite_difference_on_the_studys_backbone(episode):
    learner = Learner(Backbone(2, layer_types("cpu")).double(), True, steps=5, rate=0.01, standardise=True)
    gradient = meta_gradient(learner, episode)
    direction = torch.randn_like(gradient)
    assert float(gradient @ direction) == pytest.approx(numerical_slope(learner, episode, direction, 1e-10), rel=1e-4)


@pytest.mark.parametrize(("whole", "backbone_moves"), [(False, False), (True, True)], ids=["anil", "maml"])
def test_anils_inner_loop_changes_only_the_head_and_mamls_everything(episode, whole, backbone_moves):
    backbone = Backbone(2, layer_types("cpu")).double()
    before = {name: value.detach().clone() for name, value in backbone.named_parameters()}
    adapted = Learner(backbone, whole, 5, 0.1, True).adapt(episode.support, episode.support_y, 3)
    assert adapted.keys() == {*before, *HEAD}
    assert adapted["head.weight"].any()
    assert {not torch.equal(adapted[name], before[name]) for name in before if "weight" in name} == {backbone_moves}
    assert all(torch.equal(value, before[name]) for name, value in backbone.named_parameters())


def test_mamls_inner_loop_is_plain_gradient_descent_from_a_zero_head(episode):
    backbone = smooth_backbone()
    adapted = Learner(backbone, True, 3, 0.5, standardise=False).adapt(episode.support, episode.support_y, 3)
    network = nn.Sequential(copy.deepcopy(backbone), nn.Linear(8, 3).double())
    for parameter in network[1].parameters():
        nn.init.zeros_(parameter)
    optimiser = torch.optim.SGD(network.parameters(), 0.5)
    for _ in range(3):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(episode.support), episode.support_y).backward()
        optimiser.step()
    torch.testing.assert_close(list(adapted.values()), list(network.parameters()))


def test_the_quick_second_derivatives_give_the_meta_gradient_of_pytorchs_own(episode):
    quick = Backbone(2, layer_types("cpu")).double()
    for parameter in quick.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    plain = Backbone(2, layer_types("cuda")).double()
    plain.load_state_dict(quick.state_dict())
    gradients = [meta_gradient(Learner(backbone, True, 5, 0.1, True), episode) for backbone in (quick, plain)]
    np.testing.assert_allclose(*gradients, rtol=1e-6, atol=1e-9)


def test_the_meta_gradient_does_not_depend_on_how_many_steps_fit_in_memory(episode, monkeypatch):
    learner = Learner(Backbone(2, layer_types("cpu")), True, 5, 0.01, True)
    episode = replace(episode, support=episode.support.float(), query=episode.query.float())
    monkeypatch.setattr(adaptation, "CPU_CHUNK_SAMPLES", 2 * 32)
    gradients = []
    for steps in (4, 2, 0):
        monkeypatch.setattr(adaptation, "KEPT_BYTES", steps * adaptation.GRAPH_BYTES_PER_SAMPLE * 6 * 32)
        gradients.append(meta_gradient(learner, episode))
    assert all(torch.equal(gradient, gradients[0]) for gradient in gradients)


def test_a_support_that_goes_through_in_parts_gives_the_same_gradient(episode, monkeypatch):
    learner = Learner(Backbone(2, layer_types("cpu")).double(), True, 3, 0.01, True)
    at_once = meta_gradient(learner, episode)
    monkeypatch.setattr(adaptation, "CPU_CHUNK_SAMPLES", 2 * 32)
    monkeypatch.setattr(adaptation, "MAX_SAMPLES", 4 * 32)
    np.testing.assert_allclose(meta_gradient(learner, episode), at_once, rtol=1e-9, atol=1e-12)
