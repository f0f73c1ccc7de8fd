"""The motor study's training at the full budget, on one worker, and the study's total from it.

It times one whole epoch of the RPN, and one episode of each kind for MAML and ANIL, beside one step of a plain PyTorch
loop. Signals are random, with the study's shapes, since their values do not change the time. Run it as a worker would
be, with MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4294967296. The plain MAML episode needs several GB.
"""

import argparse
import json
import time
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import torch
from baseline.plain_networks import meta_backward, study_backbone
from torch import nn

from rigbench import Batch, Context, Method
from rigbench.plugins.methods.maml import meta
from rigbench.plugins.methods.maml.adaptation import Episode
from rigbench.plugins.methods.rpn.encoder import BATCH_SIZE, Encoder, embed, pretraining_network
from rigbench.plugins.shared import mcc5
from rigbench.plugins.shared.networks.training import repeatable
from rigbench.registry.registry import Registry
from rigbench.store.cache import Slot

ENCODERS, TASKS = 15, 45
ENCODER_ROWS = 8
"""The RPN with 1 and 3 shots and in five directions, and Embedding-XGBoost."""


def seconds(call, device, repeats=1):
    """The last of `repeats` calls. The others are a warm-up."""
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        torch.zeros(1, device=device).item()  # Waits for a GPU to finish.
    return time.perf_counter() - started


def batch(runs):
    count, states = 8 * runs, np.array(list(mcc5.STATES.values()))
    y = np.arange(count) // 8 % len(states)
    return Batch(
        x=np.random.default_rng(0).standard_normal((count, 3, 4096), dtype=np.float32),
        run=np.arange(count) // 8,
        order=np.arange(count) % 8,
        speed_rpm=np.zeros(count),
        classes=tuple(mcc5.STATES),
        states=states,
        components=mcc5.COMPONENTS,
        level_counts=tuple(states.max(axis=0) + 1),
        truth=(y, states[y]),
    )


def episode(ways, shots, queries, device):
    def part(runs):
        windows = ways * runs * 8
        return torch.randn(windows, 3, 4096, device=device), torch.arange(windows, device=device) % ways

    return Episode(*part(shots), *part(queries), ways)


def rpn_cost(source, context):
    device, encoder = context.device, Encoder(epochs=1)
    weights = encoder.train(batch(8), None, context, Slot(None))
    epoch_s = seconds(partial(encoder.train, source, batch(24), context, Slot(None)), device)
    task_s = seconds(partial(embed, batch(36), replace(context, pretrained=weights)), device)
    x = torch.randn(BATCH_SIZE, 3, 4096, device=device)
    ours, plain = pretraining_network(3, 14).to(device), study_backbone(3, nn.BatchNorm1d).to(device)
    return {
        "step_s": seconds(lambda: ours(x).square().sum().backward(), device, 5),
        "plain_step_s": seconds(lambda: plain(x).square().sum().backward(), device, 5),
        "epoch_s": epoch_s,
        "estimated_epoch_s": encoder.estimate(source, context),
        "hours": (ENCODERS * Encoder().epochs * epoch_s + ENCODER_ROWS * TASKS * task_s) / 3600,
    }


def meta_cost(trainer, source, context):
    device, shots = context.device, trainer.shots
    learner, plain = trainer.learner(3, device), study_backbone(3, partial(nn.GroupNorm, 8)).to(device)
    training = episode(meta.WAYS, shots, meta.QUERY_RUNS, device)
    step_s = seconds(partial(learner.backward, training), device, 2)
    held_s = seconds(partial(learner.query_loss, episode(meta.VALIDATION_WAYS, shots, meta.QUERY_RUNS, device)), device)
    task_s = seconds(partial(learner.query_loss, episode(meta.WAYS, shots, 9, device)), device)
    epochs = trainer.episodes / meta.EPOCH_EPISODES["full"]
    epoch_s = meta.EPOCH_EPISODES["full"] * step_s + meta.VALIDATION_EPISODES["full"] * held_s
    return {
        "step_s": step_s,
        "plain_step_s": seconds(partial(meta_backward, plain, training, trainer.whole, trainer.inner_rate), device, 2),
        "epoch_s": epoch_s,
        "estimated_epoch_s": trainer.estimate(source, context) / epochs,
        "hours": (ENCODERS * epochs * epoch_s + TASKS * task_s) / 3600,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    source, context = batch(228), Context(device=parser.parse_args().device)
    with repeatable(0, context.device):
        costs = {"rpn": rpn_cost(source, context)}
        for name, shots in product(("anil", "maml"), (1, 3)):
            trainer = Registry().build(Method, name).pretrainer(shots)
            costs[f"{name}, {shots} shots"] = meta_cost(trainer, source, context)
    print(json.dumps(costs | {"hours": sum(cost["hours"] for cost in costs.values())}, indent=1))


if __name__ == "__main__":
    main()
