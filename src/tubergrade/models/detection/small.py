"""The body of the small detector: a pretrained timm backbone and a light two-level neck."""

from typing import Any

import timm
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.models.layers import Standardise, conv, separable

WIDTH = 96
STRIDES = (16, 32)


class SmallBody(nn.Module):
    def __init__(self, backbone: str, **weights: Any) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            backbone, features_only=True, out_indices=(-3, -2, -1), drop_path_rate=0.2, **weights
        )
        self.standardise = Standardise(self.backbone)
        stages: Any = self.backbone.feature_info
        if stages.reduction() != [8, *STRIDES]:
            raise ValueError("its last three stages must have strides 8, 16 and 32")
        fine, middle, coarse = stages.channels()
        self.from_fine = conv(fine, WIDTH, 2, stride=2)
        self.from_middle, self.from_coarse = conv(middle, WIDTH), conv(coarse, WIDTH)
        self.context = nn.Conv2d(coarse, WIDTH, 1)
        self.coarse, self.middle = separable(WIDTH, WIDTH, 5), separable(WIDTH, WIDTH, 5)

    def forward(self, rgb: Tensor) -> list[Tensor]:
        fine, middle, coarse = self.backbone(self.standardise(rgb))
        coarse = self.coarse(self.from_coarse(coarse) + self.context(coarse.mean((2, 3), keepdim=True)))
        middle = self.from_fine(fine) + self.from_middle(middle) + F.interpolate(coarse, scale_factor=2.0)
        return [self.middle(middle), coarse]


def small_head(outputs: int) -> nn.ModuleList:
    """One branch of the head, for each level."""
    return nn.ModuleList(nn.Sequential(separable(WIDTH, WIDTH), nn.Conv2d(WIDTH, outputs, 1)) for _ in STRIDES)
