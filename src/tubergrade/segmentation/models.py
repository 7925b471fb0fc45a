"""Segmenters by name. Each takes one tuber's crop, and scores background, sound surface and each kind of defect."""

from collections.abc import Sequence
from functools import partial

import torch
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from segmentation_models_pytorch.encoders import TimmUniversalEncoder
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.datasets.samples import BACKGROUND, FIRST_DEFECT, SOUND
from tubergrade.layers import Standardise, as_input, conv, separable
from tubergrade.segmentation.cbam import CBAM
from tubergrade.segmentation.settings import TIMM_SEGMENTER, SegmenterRecipe
from tubergrade.training import with_pretrained

_VGG = "vgg16.tv_in1k"


def build(recipe: SegmenterRecipe, defects: int) -> nn.Module:
    classes = FIRST_DEFECT + defects
    if recipe.model == TIMM_SEGMENTER:
        return with_pretrained(partial(SmallUnet, recipe.backbone, classes), recipe)
    return with_pretrained(partial(VggUnet, classes, recipe.model.endswith("-cbam")), recipe)


class VggUnet(nn.Module):
    """The paper's U-Net: VGG16's five blocks as the encoder, and CBAM on each of the four skip connections."""

    def __init__(self, classes: int, attention: bool, **weights: object) -> None:
        super().__init__()
        self.encoder = TimmUniversalEncoder(_VGG, depth=4, **weights)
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


class Exportable(nn.Module):
    """From a uint8 RGB crop (1, S, S, 3) to three planes: how surely tuber, how surely defect, and which defect.

    The first two are logits, so that they can be enlarged to the photo's size before they are cut at zero.
    """

    def __init__(self, segmenter: nn.Module) -> None:
        super().__init__()
        self.segmenter = segmenter.eval()

    def forward(self, rgb: Tensor) -> Tensor:
        return planes(self.segmenter(as_input(rgb)))[0]


def planes(scores: Tensor) -> Tensor:
    sound, defects = scores[:, SOUND], scores[:, FIRST_DEFECT:]
    if not defects.shape[1]:
        return (sound - scores[:, BACKGROUND])[:, None]
    # Any kind against sound surface, and any surface against background: doubt between kinds is no doubt of a defect.
    if defects.shape[1] == 1:
        defect, kind = defects[:, 0], torch.full_like(sound, FIRST_DEFECT)
    else:
        defect, kind = defects.logsumexp(1), defects.argmax(1) + FIRST_DEFECT
    tuber = sound + F.softplus(defect - sound) - scores[:, BACKGROUND]
    return torch.stack([tuber, defect - sound, kind.to(scores.dtype)], 1)
