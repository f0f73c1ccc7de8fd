"""The built-in networks' layers."""

import numpy as np
import pytest
from tabular_batches import REGISTRY

from rigbench import InputError, Method

torch = pytest.importorskip("torch")
nn = torch.nn

from rigbench.plugins.shared.networks import layers, segments  # noqa: E402


def built(spec, channels=1, samples=2048, classes=10):
    return REGISTRY.build(Method, spec).build(channels, samples, classes)


@pytest.mark.parametrize(
    ("name", "pooled"),
    [
        ("wdcnn", [(16, 64), (32, 32), (64, 16), (64, 8), (64, 3)]),
        ("ticnn", [(16, 128), (32, 64), (64, 32), (64, 16), (64, 8), (64, 3)]),
    ],
)
def test_wide_kernel_networks_have_the_published_layer_sizes_on_2048_samples(name, pooled):
    x, sizes = torch.zeros(2, 1, 2048), []
    for layer in built(name):
        x = layer(x)
        if isinstance(layer, nn.MaxPool2d | nn.Linear):
            sizes.append(tuple(x[0].squeeze().shape))
    assert sizes == [*pooled, (100,), (10,)]


def test_resnet1d_at_the_published_width_has_the_weights_of_resnet18():
    # The stem; each stage's four convolutions of 3 and its shortcut; 20 normalisations; the head.
    stages = 4 * 3 * 64**2 + sum(3 * (w // 2 * w + 3 * w * w) + w // 2 * w for w in (128, 256, 512))
    expected = 7 * 64 + stages + 2 * 5 * (64 + 128 + 256 + 512) + 513 * 10
    assert sum(p.numel() for p in built("resnet1d:width=64,stride=2").parameters()) == expected


@pytest.mark.parametrize("name", ["wdcnn", "ticnn", "resnet1d", "transformer", "stft-cnn"])
def test_a_backbone_takes_any_window_length(name):
    for samples in (1, 60, 1023, 1024, 1535, 1536, 5000):
        logits = built(name, 5, samples, 3)(torch.randn(2, 5, samples))
        assert logits.shape == (2, 3)
        assert logits.isfinite().all()


@pytest.mark.parametrize(
    ("kernel", "stride", "padding"), [(64, 16, 24), (63, 16, 31), (63, 1, 31), (7, 2, 3), (5, 8, 0)]
)
def test_a_wide_convolution_gives_the_sums_of_a_plain_one(kernel, stride, padding):
    layer = layers.WideConvolution(3, 4, kernel, stride, padding).double()
    for samples in (64, 77, 1024):
        x = torch.randn(2, 3, samples, dtype=torch.float64)
        expected = nn.functional.conv1d(x, layer.weight, layer.bias, stride, padding)
        torch.testing.assert_close(layer(x)[:, :, 0], expected)


def test_ticnn_drops_a_changing_share_of_its_kernels_only_in_training():
    torch.manual_seed(0)
    first, x = built("ticnn")[0], torch.randn(1, 1, 256)

    def dropped():
        return (torch.autograd.grad(first(x).sum(), first.weight)[0] == 0).float().mean().item()

    shares = [dropped() for _ in range(200)]
    assert (min(shares), max(shares)) == pytest.approx((0.1, 0.9), abs=0.05)
    first.eval()
    assert dropped() == 0


def test_the_spectrogram_is_scipys():
    from scipy.signal import spectrogram

    x = np.random.default_rng(0).normal(size=(1, 1, 2048))
    density = spectrogram(x, window="hann", nperseg=512, noverlap=256, detrend=False, mode="magnitude")[2]
    ours = built("stft-cnn")[0].eval()(torch.tensor(x, dtype=torch.float32)).exp() - 1e-3
    np.testing.assert_allclose(ours[0, 0].T, density[0, 0, :256], atol=1e-4)


def test_segments_are_contiguous_and_cover_the_window():
    x = torch.arange(10.0).expand(50, 2, 10)
    drawn = segments.RandomSegments(x, 4).draw(torch.arange(len(x)), np.random.default_rng(0))
    assert (drawn.diff() % 10 == 1).all()
    assert torch.equal(drawn[:, 0], drawn[:, 1])
    assert set(drawn[:, 0, 0].tolist()) == set(range(10))
    assert [part[0, 0].tolist() for part in segments.covering_segments(x, 4)] == [
        list(range(start, start + 4)) for start in (0, 3, 6)
    ]


@pytest.mark.parametrize("spec", ["transformer:heads=5", "ticnn:max_dropout=1", "wdcnn:segment=0"])
def test_an_impossible_size_is_refused_by_name(spec):
    with pytest.raises(InputError, match=spec.partition(":")[2]):
        REGISTRY.build(Method, spec)
