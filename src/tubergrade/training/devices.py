"""Choose the device to train on, and move a network there."""

import sys

import torch

from tubergrade.core.errors import TubergradeError
from tubergrade.core.parallel import cores
from tubergrade.models.precision import memory_format
from tubergrade.training.cpu_tuning import avoid_bad_kernels, keep_freed_memory


def pick_device(wanted: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        wanted = next(name for name, there in available.items() if there)
    if not available[wanted]:
        raise TubergradeError(f"params.yaml asks for device '{wanted}', which this machine lacks; set device: auto")
    torch.set_num_threads(cores())
    name = torch.cuda.get_device_name() if wanted == "cuda" else wanted
    print(f"  training on {name}", file=sys.stderr)
    return torch.device(wanted)


def prepare[Network: torch.nn.Module](network: Network, device: torch.device) -> Network:
    if device.type == "cpu":
        keep_freed_memory()
        avoid_bad_kernels(network)
    return network.to(device).to(memory_format=memory_format(device))
