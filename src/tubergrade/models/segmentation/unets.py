"""U-Nets: the second paper's, the line's, and those of the paper's ablation."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from segmentation_models_pytorch.encoders import TimmUniversalEncoder
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models import shufflenet_v2_x1_0

from tubergrade.models.layers import VGG, Standardise, conv, separable
from tubergrade.models.segmentation.cbam import CBAM


class VggUnet(nn.Module):
    """The paper's U-Net: VGG16's five blocks as the encoder, and CBAM on each of the four skip connections."""

    def __init__(self, classes: int, attention: bool, **weights: object) -> None:
        super().__init__()
        self.encoder = TimmUniversalEncoder(VGG, depth=4, **weights)
        self.standardise = Standardise(self.encoder.model)
        *skips, bottom = self.encoder.out_channels
        self.attend = nn.ModuleList(CBAM(channels) if attention else nn.Identity() for channels in skips)
        # The decoder takes its first feature for the photo itself, and skips it.
        self.decoder = UnetDecoder([3, *skips, bottom], skips[::-1], len(skips), interpolation_mode="bilinear")
        self.head = nn.Conv2d(skips[0], classes, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        *skips, bottom = self.encoder(self.standardise(rgb))
        return self.head(self.decoder([rgb, *(a(x) for a, x in zip(self.attend, skips, strict=True)), bottom]))


class SmallUnet(nn.Module):
    """A pretrained backbone down to stride 16 and a narrow decoder. Its scores come at half the crop's size."""

    def __init__(
        self, backbone: str, classes: int, widths: Sequence[int] = (16, 32, 48, 64), **weights: object
    ) -> None:
        super().__init__()
        self.encoder = TimmUniversalEncoder(backbone, depth=len(widths), **weights)
        self.standardise = Standardise(self.encoder.model)
        channels = self.encoder.out_channels[1:]
        if not all(channels):
            raise ValueError("its first four stages must have strides 2, 4, 8 and 16")
        self.lateral = nn.ModuleList(conv(source, width) for source, width in zip(channels, widths, strict=True))
        self.context = nn.Conv2d(channels[-1], widths[-1], 1)
        finer = (widths[0], *widths[:-1])
        self.blend = nn.ModuleList(separable(width, to) for width, to in zip(widths, finer, strict=True))
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        features = self.encoder(self.standardise(rgb))[1:]
        x = self.context(features[-1].mean((2, 3), keepdim=True))
        for level in reversed(range(len(features))):
            x = self.blend[level](x + self.lateral[level](features[level]))
            x = F.interpolate(x, scale_factor=2.0) if level else x
        return self.head(x)


class PlainUnet(nn.Module):
    """Ronneberger's (arXiv:1505.04597), with padding and batch normalisation."""

    def __init__(self, classes: int, widths: Sequence[int] = (64, 128, 256, 512, 1024)) -> None:
        super().__init__()
        self.down = nn.ModuleList(_twice(source, width) for source, width in pairwise((3, *widths)))
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in widths[-2::-1])
        self.blend = nn.ModuleList(_twice(2 * width, width) for width in widths[-2::-1])
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for down in self.down:
            skips.append(down(F.max_pool2d(skips[-1], 2) if skips else rgb))
        x = skips.pop()
        for up, blend in zip(self.up, self.blend, strict=True):
            x = blend(torch.cat([up(x), skips.pop()], 1))
        return self.head(x)


def _twice(source: int, width: int) -> nn.Sequential:
    return nn.Sequential(conv(source, width, 3), conv(width, width, 3))


class ShuffleUnet(nn.Module):
    """Torchvision's ShuffleNetV2, under the decoder that `unet-mobilenetv3` has."""

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = shufflenet_v2_x1_0(weights="IMAGENET1K_V1" if pretrained else None, progress=False)
        del self.encoder.conv5, self.encoder.fc
        self.standardise = Standardise(self.encoder)
        self.decoder = UnetDecoder([3, 24, 24, 116, 232, 464], [256, 128, 64, 32, 16])
        self.head = nn.Conv2d(16, classes, 3, padding=1)

    def forward(self, rgb: Tensor) -> Tensor:
        features = [self.standardise(rgb)]
        for stage in self.encoder.children():
            features.append(stage(features[-1]))
        return self.head(self.decoder(features))
