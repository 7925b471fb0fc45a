"""From a trained network to ONNX, and the check that both give the same answers."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from tubergrade.images import Array

CHECKED_PHOTOS = 4
_TOLERANCE = 0.01


def write_onnx(network: nn.Module, side: int, path: Path, any_size: bool) -> None:
    axes = {"rgb": {1: "height", 2: "width"}, "out": {0: "rows"}} if any_size else None
    example = torch.zeros(1, side, side, 3, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter, since the newer one needs onnxscript as well.
        torch.onnx.export(
            network, (example,), path, input_names=["rgb"], output_names=["out"], dynamic_axes=axes, dynamo=False
        )


@torch.no_grad()
def parity(
    trained: nn.Module, exported: Callable[[Array], Array], inputs: Iterable[Array], scaled: Callable[[Array], Array]
) -> tuple[bool, str]:
    """Whether the two networks agree, and how well. `scaled` puts their outputs on a scale of about 1."""
    pairs = ((trained(torch.tensor(rgb[None])).numpy(), exported(rgb)) for rgb in inputs)
    difference = np.max([0, *(np.abs(scaled(a) - scaled(b)).max() for a, b in pairs)])
    return difference <= _TOLERANCE, f"The outputs differ by at most {difference:.3f}, limit {_TOLERANCE}"
