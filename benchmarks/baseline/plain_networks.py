"""The networks as a careful researcher would write and train them in plain PyTorch.

    python plain_networks.py TASKS.npz wdcnn OUT.npz [--device cuda] [--jobs N]

The layers, segments, optimiser, schedule and number of steps are those of rigbench's defaults. With --jobs, that many
processes of one thread share the tasks. It saves each task's probabilities.
"""

import argparse
import math

import numpy as np
import torch
import torch.nn.functional as F
from joblib import Parallel, delayed
from torch import nn

EPOCHS = 50


class DropoutConv(nn.Conv1d):
    def forward(self, x):
        weight = F.dropout(self.weight, np.random.uniform(0.1, 0.9), self.training)
        return F.conv1d(x, weight, self.bias, self.stride, self.padding)


def wide_kernel(first, widths, classes):
    convolutions = [first] + [nn.Conv1d(a, b, 3, padding=1) for a, b in zip([16, *widths], widths, strict=False)]
    layers = []
    for convolution in [*convolutions, nn.Conv1d(64, 64, 3)]:
        layers += [convolution, nn.BatchNorm1d(convolution.out_channels), nn.ReLU(), nn.MaxPool1d(2)]
    head = [nn.Linear(192, 100), nn.BatchNorm1d(100), nn.ReLU(), nn.Linear(100, classes)]
    return nn.Sequential(*layers, nn.Flatten(), *head)


def wdcnn(channels, classes):
    return wide_kernel(nn.Conv1d(channels, 16, 64, 16, 24), [32, 64, 64], classes)


def ticnn(channels, classes):
    return wide_kernel(DropoutConv(channels, 16, 64, 8, 28), [32, 64, 64, 64], classes)


class Residual(nn.Module):
    def __init__(self, body, shortcut):
        super().__init__()
        self.body, self.shortcut = body, shortcut

    def forward(self, x):
        return F.relu(self.body(x) + self.shortcut(x))


def resnet1d(channels, classes):
    def layer(inputs, outputs, kernel, stride):
        convolution = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        return nn.Sequential(convolution, nn.BatchNorm1d(outputs))

    layers, widths = [layer(channels, 16, 63, 16), nn.ReLU(), nn.MaxPool1d(3, 2, 1)], [16, 16, 32, 32, 64, 64, 128, 128]
    for a, b in zip([16, *widths], widths, strict=False):
        body = nn.Sequential(layer(a, b, 3, b // a), nn.ReLU(), layer(b, b, 3, 1))
        layers.append(Residual(body, nn.Identity() if a == b else layer(a, b, 1, 2)))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(128, classes))


class Transformer(nn.Module):
    def __init__(self, channels, classes):
        super().__init__()
        convolution = nn.Conv1d(channels, 64, 63, 16, 31, bias=False)
        self.patches = nn.Sequential(convolution, nn.AdaptiveMaxPool1d(16), nn.BatchNorm1d(64))
        self.positions = nn.Parameter(0.02 * torch.randn(16, 64))
        blocks = [nn.TransformerEncoderLayer(64, 4, 256, 0, "gelu", batch_first=True, norm_first=True) for _ in "12"]
        self.encoder, self.head = nn.Sequential(*blocks, nn.LayerNorm(64)), nn.Linear(64, classes)

    def forward(self, x):
        return self.head(self.encoder(self.patches(x).transpose(1, 2) + self.positions).mean(dim=1))


class StftCnn(nn.Module):
    def __init__(self, channels, classes):
        super().__init__()
        layers = [nn.BatchNorm2d(channels, affine=False)]
        for a, b in zip([channels, 8, 16, 32], [8, 16, 32, 64], strict=True):
            convolution = nn.Conv2d(a, b, 3, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(b), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]
        head = [nn.Linear(1024, 128), nn.ReLU(), nn.Linear(128, classes)]
        self.layers = nn.Sequential(*layers, nn.AdaptiveAvgPool2d((1, 16)), nn.Flatten(), *head)
        self.register_buffer("taper", F.normalize(torch.hann_window(512), dim=0))

    def forward(self, x):
        magnitudes = torch.fft.rfft(x.unfold(-1, 512, 256) * self.taper)[..., :256].abs()
        return self.layers((magnitudes + 1e-3).log())


def study_backbone(channels, norm):
    """The motor study's ResNet, for rpn, maml and anil."""

    def layer(inputs, outputs, kernel, stride=1):
        return nn.Sequential(nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2), norm(outputs))

    stem = [layer(channels, 64, 7, 2), nn.ReLU(), layer(64, 128, 5, 2), nn.ReLU(), nn.MaxPool1d(4, ceil_mode=True)]
    blocks = [Residual(nn.Sequential(layer(128, 128, 5), nn.ReLU(), layer(128, 128, 5)), nn.Identity()) for _ in "12"]
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool1d(1), nn.Flatten())


def meta_backward(backbone, episode, whole, rate, steps=5):
    """One episode of MAML (`whole`) or ANIL, as one graph through the inner loop."""
    weights = dict(backbone.named_parameters())
    head = [episode.support.new_zeros(shape).requires_grad_() for shape in ((episode.ways, 128), episode.ways)]

    def logits(embedded, support):
        variance, mean = torch.var_mean(support, dim=0, correction=0)
        return F.linear((embedded - mean) / (variance + 1e-5).sqrt(), *head)

    support = backbone(episode.support)
    for _ in range(steps):
        adapted = [*head, *(weights.values() if whole else ())]
        loss = F.cross_entropy(logits(support, support), episode.support_y)
        gradients = torch.autograd.grad(loss, adapted, create_graph=True)
        adapted = [value - rate * gradient for value, gradient in zip(adapted, gradients, strict=True)]
        head = adapted[:2]
        if whole:
            weights = dict(zip(weights, adapted[2:], strict=True))
            support = torch.func.functional_call(backbone, weights, episode.support)
    query = torch.func.functional_call(backbone, weights, episode.query)
    F.cross_entropy(logits(query, support), episode.query_y).backward()


# The builder, the segment's length, the batch size and the learning rate.
NETWORKS = {
    "wdcnn": (wdcnn, 2048, 32, 0.003),
    "ticnn": (ticnn, 2048, 10, 0.003),
    "resnet1d": (resnet1d, 4096, 32, 0.003),
    "transformer": (Transformer, 4096, 32, 0.001),
    "stft-cnn": (StftCnn, 2048, 32, 0.003),
}


def one_task(file, task, name, device):
    build, segment, batch_size, rate = NETWORKS[name]
    with np.load(file) as arrays:
        x, y, query = (torch.tensor(arrays[f"{part}{task}"], device=device) for part in ("x", "y", "query"))
    sd, mean = torch.std_mean(x, dim=(0, 2), keepdim=True)
    x, query = (x - mean) / sd, (query - mean) / sd
    wrapped = torch.cat([x, x[..., :segment]], dim=2)
    torch.manual_seed(task)
    network = build(x.shape[1], int(y.max()) + 1).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.01)
    batches = math.ceil(len(x) / batch_size)
    passes = EPOCHS * math.ceil(4 / batches)  # An epoch has at least four steps.
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, passes * batches, pct_start=0.05, div_factor=10)
    for _ in range(passes):
        for rows in torch.randperm(len(x)).tensor_split(batches):
            starts = torch.randint(x.shape[2], (len(rows),)).tolist()
            batch = torch.stack(
                [wrapped[row, :, at : at + segment] for row, at in zip(rows.tolist(), starts, strict=True)]
            )
            optimiser.zero_grad()
            F.cross_entropy(network(batch), y[rows]).backward()
            optimiser.step()
            schedule.step()
    network.eval()
    with torch.no_grad():
        logits = [torch.cat([network(rows) for rows in part.split(64)]) for part in query.split(segment, dim=2)]
    return torch.stack(logits).mean(dim=0).softmax(dim=1).cpu().numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", help="x0, y0, query0, x1, ..., with windows of 4096 samples")
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("out")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    tasks = range(len(np.load(arguments.tasks).files) // 3)
    calls = (delayed(one_task)(arguments.tasks, task, arguments.network, arguments.device) for task in tasks)
    np.savez(arguments.out, *Parallel(arguments.jobs)(calls))


if __name__ == "__main__":
    main()
