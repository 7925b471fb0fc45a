"""YOLOv6-S (arXiv:2209.02976), which no library has: EfficientRep, Rep-PAN, and the branches of its decoupled head."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from tubergrade.models.detection.ultralytics_adapter.blocks import pyramid_pool, rep_conv
from tubergrade.models.layers import conv

WIDTHS = (64, 128, 256)  # of the levels that it gives
_STAGES, _DEPTHS, _NECK_DEPTH = (32, 64, 128, 256, 512), (2, 4, 6, 2), 4


def _stack(source: int, width: int, depth: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(rep_conv(source, width, stride), *(rep_conv(width, width) for _ in range(depth - 1)))


class Yolov6Body(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = rep_conv(3, _STAGES[0], 2)
        sizes = zip(pairwise(_STAGES), _DEPTHS, strict=True)
        self.stages = nn.ModuleList(_stack(source, width, 1 + depth, 2) for (source, width), depth in sizes)
        self.pool = pyramid_pool(_STAGES[-1])
        self.reduce = nn.ModuleList([conv(512, 128), conv(128, 64)])
        self.up = nn.ModuleList(nn.ConvTranspose2d(width, width, 2, 2) for width in (128, 64))
        self.after_up = nn.ModuleList(_stack(3 * width, width, _NECK_DEPTH) for width in (128, 64))
        self.down = nn.ModuleList(conv(width, width, 3, 2) for width in (64, 128))
        self.after_down = nn.ModuleList(_stack(width, width, _NECK_DEPTH) for width in (128, 256))
        self.head_stems = nn.ModuleList(conv(width, width, activation=nn.SiLU) for width in WIDTHS)

    def forward(self, rgb: Tensor) -> list[Tensor]:
        x, skips = self.stem(rgb), []
        for stage in self.stages:
            skips.append(x)
            x = stage(x)
        x, reduced = self.pool(x), []
        for reduce, up, blend in zip(self.reduce, self.up, self.after_up, strict=True):
            reduced.append(reduce(x))
            x = blend(torch.cat([up(reduced[-1]), skips.pop()], 1))
        levels = [x]
        for down, blend in zip(self.down, self.after_down, strict=True):
            levels.append(blend(torch.cat([down(levels[-1]), reduced.pop()], 1)))
        return [stem(level) for stem, level in zip(self.head_stems, levels, strict=True)]


def yolov6_head(outputs: int) -> nn.ModuleList:
    """One branch of the head, for each level."""
    return nn.ModuleList(nn.Sequential(conv(w, w, 3, activation=nn.SiLU), nn.Conv2d(w, outputs, 1)) for w in WIDTHS)
