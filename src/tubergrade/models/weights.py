"""The weights that a network starts from."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, load_model
from torch import nn

from tubergrade.core.errors import TubergradeError
from tubergrade.models.recipe import Recipe

# timm warns that a backbone leaves out its classifier, and the hub that it has no token.
for _library in ("timm", "huggingface_hub"):
    logging.getLogger(_library).setLevel(logging.ERROR)


def with_pretrained[Network: nn.Module](build: Callable[..., Network], recipe: Recipe) -> Network:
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


def start_from(network: nn.Module, weights: Path) -> None:
    """An earlier version's tensors, but for those that have another shape now, as after a new class."""
    tensors = network.state_dict()
    fitting = {
        name: new for name, new in load_file(weights).items() if name in tensors and tensors[name].shape == new.shape
    }
    if len(fitting) < 0.8 * len(tensors):
        raise TubergradeError(
            f"{weights} is of another network than this variant; remove its `start_from` or `weights`"
        )
    network.load_state_dict(fitting, strict=False)


def load_weights[Network: nn.Module](network: Network, weights: Path) -> Network:
    load_model(network, weights)
    return network.eval()
