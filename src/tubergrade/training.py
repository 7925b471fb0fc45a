"""What the two trainers share: the device, precision, pretrained weights and saved tensors."""

import logging
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_model, save_file
from torch import nn

from tubergrade.errors import TubergradeError
from tubergrade.parallel import cores
from tubergrade.recipe import Recipe
from tubergrade.thrift import avoid_slow_kernels, keep_freed_memory

Curve = list[dict[str, float]]  # one row an epoch
Network = TypeVar("Network", bound=nn.Module)
WEIGHTS = "weights.safetensors"

# timm warns that a backbone leaves out its classifier, and the hub that it has no token.
for _library in ("timm", "huggingface_hub"):
    logging.getLogger(_library).setLevel(logging.ERROR)


def pick_device(wanted: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        wanted = next(name for name, there in available.items() if there)
    if not available[wanted]:
        raise TubergradeError(f"params.yaml asks for device '{wanted}', which this machine lacks; set device: auto")
    torch.set_num_threads(cores())
    return torch.device(wanted)


def prepare(network: Network, device: torch.device) -> Network:
    if device.type == "cpu":
        keep_freed_memory()
        avoid_slow_kernels(network)
    return network.to(device).to(memory_format=torch.channels_last)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 only where the hardware has it; emulated, it is several times slower than float32."""
    on_cuda = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    on_cpu = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cuda" if on_cuda else "cpu", torch.bfloat16, enabled=on_cuda or on_cpu)


def with_pretrained(build: Callable[..., Network], recipe: Recipe) -> Network:
    """Call `build` with timm's arguments for the weights that the recipe asks for. There is no silent random start."""
    options: dict[str, Any] = {"pretrained": recipe.pretrained}
    if recipe.weights:
        options = {"pretrained": True, "pretrained_cfg_overlay": {"file": recipe.weights}}
    try:
        return build(**options)
    # The hub's client, timm and safetensors each raise kinds of their own.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        if not options["pretrained"]:
            raise TubergradeError(f"{recipe.model} cannot be built on {recipe.backbone}: {cause}") from error
        # If the network itself is at fault, this says so.
        with_pretrained(build, recipe.bare())
        source = f"read from {recipe.weights}" if recipe.weights else "downloaded"
        raise TubergradeError(
            f"the pretrained weights for {recipe.model} could not be {source}: {cause}\n"
            "Connect and run again; or fetch the backbone's model.safetensors from huggingface.co/timm and name it "
            "as this variant's `weights` in params.yaml; or set `pretrained: false` to start from random weights."
        ) from error


def require_finite(loss: float, epoch: int) -> None:
    if not math.isfinite(loss):
        raise TubergradeError(f"the loss became {loss} in epoch {epoch}; lower this variant's `lr` in params.yaml")


def report_epoch(row: dict[str, float], epochs: int) -> None:
    figures = "  ".join(f"{name} {value:.4g}" for name, value in row.items() if name != "epoch")
    print(f"  epoch {row['epoch']:.0f}/{epochs}  {figures}", file=sys.stderr)


def save_weights(network: nn.Module, folder: Path) -> None:
    save_file({name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}, folder / WEIGHTS)


def load_weights(network: Network, folder: Path) -> Network:
    load_model(network, folder / WEIGHTS)
    return network.eval()


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())
