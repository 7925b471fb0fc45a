"""The attention block of "Evaluation Method of Potato Storage External Defects Based on Improved U-Net"."""

import torch
from torch import Tensor, nn


class CBAM(nn.Module):
    """Weights each channel, then each place, from their averages and their maxima."""

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        narrow = max(1, channels // reduction)
        self.channels = nn.Sequential(nn.Conv2d(channels, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, channels, 1))
        self.places = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        x = x * (self.channels(x.mean((2, 3), keepdim=True)) + self.channels(x.amax((2, 3), keepdim=True))).sigmoid()
        return x * self.places(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)).sigmoid()
