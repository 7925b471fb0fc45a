"""The second paper's rivals, from segmentation-models-pytorch and torchvision."""

from typing import Any

import segmentation_models_pytorch as smp
import torch
from segmentation_models_pytorch.encoders import TimmUniversalEncoder
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.segmentation.fcn import FCNHead

from tubergrade.models.layers import RESNET, Standardise

_DILATED = 8  # the stride that PSPNet and FCN stop at


class Standardised(nn.Module):
    """A library's network, which has an `encoder` and wants standardised pixels."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.standardise, self.network = Standardise(getattr(network.encoder, "model", network)), network

    @property
    def encoder(self) -> nn.Module:
        return self.network.encoder

    def forward(self, rgb: Tensor) -> Tensor:
        return self.network(self.standardise(rgb))


def on_timm(kind: Any, backbone: str, classes: int, pretrained: bool, **options: Any) -> Standardised:
    return Standardised(kind(f"tu-{backbone}", encoder_weights=pretrained or None, classes=classes, **options))


def pspnet(backbone: str, classes: int, side: int, **weights: Any) -> Standardised:
    """On the whole backbone, dilated; by default the library stops after its second stage."""
    model = on_timm(smp.PSPNet, backbone, classes, encoder_depth=5, output_stride=_DILATED, **weights)
    blocks, cells = model.network.decoder.psp.blocks, side // _DILATED
    for n, block in enumerate(blocks):
        blocks[n] = nn.Sequential(_Bins(cells, block.pool_size), block.pool[1], nn.UpsamplingBilinear2d((cells, cells)))
    return model


def segformer(classes: int, pretrained: bool) -> Standardised:
    return Standardised(smp.Segformer("mit_b0", encoder_weights="imagenet" if pretrained else None, classes=classes))


class _Bins(nn.Module):
    """Adaptive average pooling as two products, since ONNX has it only where the bins divide the side."""

    shares: Tensor

    def __init__(self, side: int, bins: int) -> None:
        super().__init__()
        self.register_buffer("shares", F.adaptive_avg_pool1d(torch.eye(side), bins), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.shares.T @ x @ self.shares


class Fcn(nn.Module):
    """Torchvision's FCN-ResNet50, on timm's weights. Its scores come at an eighth of the crop's size."""

    def __init__(self, classes: int, **weights: Any) -> None:
        super().__init__()
        self.encoder = TimmUniversalEncoder(RESNET, output_stride=_DILATED, **weights)
        self.standardise = Standardise(self.encoder.model)
        self.head = FCNHead(self.encoder.out_channels[-1], classes)

    def forward(self, rgb: Tensor) -> Tensor:
        return self.head(self.encoder(self.standardise(rgb))[-1])
