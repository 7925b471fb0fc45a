"""SegNet (arXiv:1511.00561), which no library has: VGG16's convolutions, and their mirror image."""

from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.models.layers import VGG, Standardise, conv

# Each block's widths, from its input on.
_BLOCKS = ((3, 64, 64), (64, 128, 128), (128, 256, 256, 256), (256, 512, 512, 512), (512, 512, 512, 512))


class SegNet(nn.Module):
    def __init__(self, classes: int, **weights: Any) -> None:
        super().__init__()
        vgg: Any = timm.create_model(VGG, features_only=True, **weights)
        self.standardise = Standardise(vgg)
        self.encoder = nn.ModuleList(nn.Sequential(*(conv(a, b, 3) for a, b in pairwise(widths))) for widths in _BLOCKS)
        # As in the paper, VGG's weights get batch normalisation after them.
        ours, theirs = ([m for m in part.modules() if isinstance(m, nn.Conv2d)] for part in (self.encoder, vgg))
        for layer, source in zip(ours, theirs, strict=True):
            layer.weight = source.weight
        mirrored = [nn.Sequential(*(conv(a, b, 3) for a, b in pairwise(widths[::-1]))) for widths in _BLOCKS[::-1]]
        mirrored[-1][-1] = nn.Conv2d(_BLOCKS[0][1], classes, 3, padding=1)
        self.decoder = nn.ModuleList(mirrored)

    def forward(self, rgb: Tensor) -> Tensor:
        x, winners = self.standardise(rgb), []
        for block in self.encoder:
            fine = block(x)
            x = F.max_pool2d(fine, 2)
            winners.append(_first_maxima(fine.detach(), x.detach()))
        for block in self.decoder:
            x = block(_doubled(x) * winners.pop())
        return x


def _first_maxima(fine: Tensor, pooled: Tensor) -> Tensor:
    """Pooling's indices as a mask, since torch cannot export unpooling."""
    order = torch.tensor([[4, 3], [2, 1]]).to(fine).repeat(*pooled.shape[2:])
    ranks = (fine == _doubled(pooled)).to(fine.dtype) * order
    return (ranks == _doubled(F.max_pool2d(ranks, 2))).to(fine.dtype)


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0)
