"""What the two trainers share: the device, precision, and the weights to start from."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file, load_model
from torch import nn

from tubergrade.errors import TubergradeError
from tubergrade.parallel import cores
from tubergrade.recipe import Recipe
from tubergrade.thrift import avoid_bad_kernels, keep_freed_memory

Network = TypeVar("Network", bound=nn.Module)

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
        avoid_bad_kernels(network)
    return network.to(device).to(memory_format=torch.channels_last)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 only where the hardware has it; emulated, it is several times slower than float32."""
    on_cuda = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    on_cpu = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cuda" if on_cuda else "cpu", torch.bfloat16, enabled=on_cuda or on_cpu)


def with_pretrained(build: Callable[..., Network], recipe: Recipe) -> Network:
    """Call `build` with timm's arguments for the weights that the recipe asks for. There is no silent random start."""
    options: dict[str, Any] = {"pretrained": recipe.pretrained and not recipe.start_from}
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
            "Connect and run again; or name the backbone's safetensors file (most are on huggingface.co/timm) as "
            "this variant's `weights` in params.yaml; or set `pretrained: false` to start from random weights."
        ) from error


def require_no_download(recipe: Recipe) -> None:
    if recipe.pretrained and not (recipe.weights or recipe.start_from):
        raise TubergradeError(
            f"{recipe.model} has no pretrained weights to download. Name a file as this variant's `weights` in "
            "params.yaml (for a YOLO, Ultralytics' COCO .pt), or set `pretrained: false` to start from random weights."
        )


def require_finite(loss: float, epoch: int) -> None:
    if not math.isfinite(loss):
        raise TubergradeError(f"the loss became {loss} in epoch {epoch}; lower this variant's `lr` in params.yaml")


def start_from(network: nn.Module, weights: Path) -> None:
    """An earlier version's tensors, but for those that have another shape now, as after a new class."""
    own = network.state_dict()
    fitting = {name: new for name, new in load_file(weights).items() if name in own and own[name].shape == new.shape}
    if len(fitting) < 0.8 * len(own):
        raise TubergradeError(
            f"{weights} is of another network than this variant; remove its `start_from` or `weights`"
        )
    network.load_state_dict(fitting, strict=False)


def load_weights(network: Network, weights: Path) -> Network:
    load_model(network, weights)
    return network.eval()
