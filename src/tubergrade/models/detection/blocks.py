"""The three blocks of "Improved YOLO v5s-based detection method for external defects in potato"."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.models.layers import conv


class CoordinateAttention(nn.Module):
    """Weights each row and each column of each channel (equations 1 to 6)."""

    def __init__(self, channels: int, reduction: int = 32) -> None:
        super().__init__()
        narrow = max(8, channels // reduction)
        self.squeeze = conv(channels, narrow, activation=nn.Hardswish)
        self.rows, self.columns = nn.Conv2d(narrow, channels, 1), nn.Conv2d(narrow, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        height = x.shape[2]
        pooled = self.squeeze(torch.cat([x.mean(3, keepdim=True), x.mean(2, keepdim=True).transpose(2, 3)], 2))
        rows, columns = self.rows(pooled[:, :, :height]), self.columns(pooled[:, :, height:].transpose(2, 3))
        return x * rows.sigmoid() * columns.sigmoid()


class ASFF(nn.Module):
    """One level as a mix of all levels, with weights that sum to 1 at each place (equations 7 and 8)."""

    def __init__(self, channels: Sequence[int], level: int) -> None:
        super().__init__()
        width = channels[level]
        self.bring = nn.ModuleList(_resampler(source, width, level - other) for other, source in enumerate(channels))
        self.weigh = nn.ModuleList(nn.Conv2d(width, 1, 1) for _ in channels)

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        brought = [bring(x) for bring, x in zip(self.bring, levels, strict=True)]
        weights = torch.cat([weigh(x) for weigh, x in zip(self.weigh, brought, strict=True)], 1).softmax(1)
        return torch.stack([x * weights[:, index : index + 1] for index, x in enumerate(brought)]).sum(0)


def _resampler(source: int, width: int, halvings: int) -> nn.Module:
    if halvings < 0:
        return nn.Sequential(conv(source, width, activation=nn.SiLU), nn.Upsample(scale_factor=2**-halvings))
    if halvings == 0:
        return nn.Identity()
    pools = (nn.MaxPool2d(3, 2, 1) for _ in range(halvings - 1))
    return nn.Sequential(*pools, conv(source, width, 3, stride=2, activation=nn.SiLU))


class ASPP(nn.Module):
    """A 1x1 branch, three dilated ones and a pooled one, each narrow enough to keep the paper's model size."""

    def __init__(self, channels: int, rates: Sequence[int] = (6, 12, 18)) -> None:
        super().__init__()
        narrow = channels // 4
        dilated = (conv(channels, narrow, 3, dilation=rate, activation=nn.SiLU) for rate in rates)
        self.branches = nn.ModuleList([conv(channels, narrow, activation=nn.SiLU), *dilated])
        self.pooled = nn.Conv2d(channels, narrow, 1)
        self.project = conv(narrow * (len(rates) + 2), channels, activation=nn.SiLU)

    def forward(self, x: Tensor) -> Tensor:
        branches = [branch(x) for branch in self.branches]
        pooled = F.silu(self.pooled(x.mean((2, 3), keepdim=True))).expand_as(branches[0])
        return self.project(torch.cat([*branches, pooled], 1))


class ImprovedNeck(nn.Module):
    """What the paper puts between the PAN and the head: ASFF, then ASPP, then Coordinate Attention."""

    def __init__(self, channels: Sequence[int], fusion: bool, attention: bool) -> None:
        super().__init__()
        self.fuse = nn.ModuleList(
            nn.Sequential(ASFF(channels, level), ASPP(width)) for level, width in enumerate(channels) if fusion
        )
        self.attend = nn.ModuleList(CoordinateAttention(width) if attention else nn.Identity() for width in channels)

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        fused = [fuse(levels) for fuse in self.fuse] or levels
        return [attend(x) for attend, x in zip(self.attend, fused, strict=True)]
