"""From a trained network to ONNX, and the check that both give the same answers."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.special import expit
from torch import nn

from tubergrade.core.images import Array
from tubergrade.inference.cards import DetectorCard, SegmenterCard
from tubergrade.models.detection.settings import TWO_STAGE

CHECKED_PHOTOS = 4
_TOLERANCE = 0.01


@dataclass(frozen=True)
class Exported:
    choices: dict[str, Any]  # its thresholds and its precision
    parity: tuple[bool, str]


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
    trained: nn.Module,
    exported: Callable[[Array], Array],
    inputs: Iterable[Array],
    difference: Callable[[Array, Array], float],
) -> tuple[bool, str]:
    """Whether the two networks agree, and how well. `difference` is on a scale of about 1."""
    largest = np.max([0, *(difference(trained(torch.tensor(rgb[None])).numpy(), exported(rgb)) for rgb in inputs)])
    return largest <= _TOLERANCE, f"The outputs differ by at most {largest:.3f}, limit {_TOLERANCE}"


def rows_difference(card: DetectorCard, first: Array, second: Array) -> float:
    first, second = (np.c_[rows[:, :4] / card.image_size, rows[:, 4:]] for rows in (first, second))
    if card.model == TWO_STAGE:
        # Proposals that tie come in another order, and a few are others.
        return np.median(cdist(first, second, "chebyshev").min(1))
    return np.abs(first - second).max()


def planes_difference(card: SegmenterCard, first: Array, second: Array) -> float:
    """Without the kind of defect: it flips wherever two kinds tie, as they do on sound skin."""
    differences = np.abs(expit(first[:2]) - expit(second[:2]))
    # SegNet moves a value to another pixel wherever two tie.
    return np.median(differences) if card.model == "segnet" else differences.max()
