"""Layers that the detectors and the segmenters both use."""

import torch
from torch import Tensor, nn

from tubergrade.models.precision import memory_format

RESNET, VGG = "resnet50.a1_in1k", "vgg16.tv_in1k"  # timm's names, with their weights


def conv(
    source: int,
    width: int,
    kernel: int = 1,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    convolution = nn.Conv2d(source, width, kernel, stride, dilation * (kernel - 1) // 2, dilation, groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(width), activation())


def separable(source: int, width: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(conv(source, source, kernel, groups=source, activation=nn.Identity), conv(source, width))


def as_input(rgb: Tensor) -> Tensor:
    """From uint8 (B, H, W, 3) to what the networks take, still channels-last in memory where that is safe."""
    scaled = rgb.permute(0, 3, 1, 2).float() / 255
    return scaled.contiguous(memory_format=memory_format(rgb.device))


class Standardise(nn.Module):
    """From RGB between 0 and 1 to what a pretrained backbone saw. It is saved with the weights."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        settings = getattr(backbone, "pretrained_cfg", {})
        self.register_buffer("mean", torch.tensor(settings.get("mean", (0.485, 0.456, 0.406))).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(settings.get("std", (0.229, 0.224, 0.225))).view(3, 1, 1))

    def forward(self, rgb: Tensor) -> Tensor:
        return (rgb - self.mean) / self.deviation
