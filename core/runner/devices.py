"""Which device networks train on, and which GPU each worker gets."""

import os
import shutil
from functools import cache
from importlib.util import find_spec

from rigbench.contracts.errors import InputError

DEVICES = ("auto", "cpu", "cuda", "mps")
MAX_WORKERS_PER_GPU = 8
"""One small fit leaves a GPU mostly idle, so several share it."""
GPU_BYTES_PER_WORKER = 4e9


@cache
def local_device(requested: str) -> str:
    """`cpu`, `cuda` or `mps`. PyTorch is imported only where there may be a GPU."""
    if requested == "cpu" or (requested == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    device = "cuda" if requested == "auto" else requested
    if find_spec("torch"):
        import torch

        if (torch.cuda if device == "cuda" else torch.backends.mps).is_available():
            return device
    if requested == "auto":
        return "cpu"
    raise InputError(
        f"PyTorch finds no {device.upper()} device here. Install a build of it with {device.upper()}, "
        "or use --device cpu."
    )


def gpu_slots(device: str) -> list[dict[str, str]]:
    """The environment of each worker that the GPUs have room for, with the cards in turn."""
    if device == "mps":
        return [{}]
    import torch

    count = torch.cuda.device_count()
    cards = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")
    room = [max(1, torch.cuda.get_device_properties(i).total_memory // GPU_BYTES_PER_WORKER) for i in range(count)]
    return [
        {"CUDA_VISIBLE_DEVICES": cards[index].strip()}
        for turn in range(MAX_WORKERS_PER_GPU)
        for index in range(count)
        if turn < room[index]
    ]
