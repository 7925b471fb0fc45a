"""What a head that is not Ultralytics' gives the trainer and the exporter."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Truth:
    """The tubers of a batch of images, one row each."""

    images: Tensor  # which image it is in
    labels: Tensor
    boxes: Tensor  # x0, y0, x1, y1 in pixels


class Head(nn.Module):
    """Its forward pass turns the body's levels into maps, perhaps in bfloat16. Its methods get those in float32."""

    def rows(self, maps: Sequence[Tensor]) -> Tensor:
        """Corners and class scores, (B, N, 4 + C)."""
        raise NotImplementedError

    def losses(self, maps: Sequence[Tensor], truth: Truth) -> dict[str, Tensor]:
        """Weighted, to be summed. One is called `box_loss`."""
        raise NotImplementedError


def cells_of(level: Tensor) -> Tensor:
    """The column and row of each cell of a map, (H, W, 2). It is traced for any size."""
    ones = torch.ones_like(level[0, 0])
    return torch.stack([ones.cumsum(1), ones.cumsum(0)], -1) - 1


def corners(centres: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1)


def scored(cells: Tensor) -> Tensor:
    """From corners, the logit of any object and the classes' logits, to corners and class scores."""
    return torch.cat([cells[..., :4], cells[..., 4:5].sigmoid() * cells[..., 5:].sigmoid()], -1)
