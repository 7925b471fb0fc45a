"""Segmenters by name. Each takes one tuber's crop, and scores background, sound surface and each kind of defect."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import segmentation_models_pytorch as smp
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.core.samples import BACKGROUND, FIRST_DEFECT, SOUND
from tubergrade.models.layers import RESNET, as_input
from tubergrade.models.segmentation.baselines import Fcn, on_timm, pspnet, segformer
from tubergrade.models.segmentation.segnet import SegNet
from tubergrade.models.segmentation.settings import TIMM_SEGMENTER, SegmenterRecipe
from tubergrade.models.segmentation.unets import PlainUnet, ShuffleUnet, SmallUnet, VggUnet
from tubergrade.models.weights import require_no_download, start_from, with_pretrained

_MOBILENET_V2, _MOBILENET_V3 = "mobilenetv2_100.ra_in1k", "mobilenetv3_large_100.ra_in1k"


def build(recipe: SegmenterRecipe, defects: int) -> nn.Module:
    classes = FIRST_DEFECT + defects
    if recipe.model == "unet":
        require_no_download(recipe)
        network = PlainUnet(classes)
        if recipe.weights:
            start_from(network, Path(recipe.weights))
        return network
    builders: dict[str, Callable[..., nn.Module]] = {
        TIMM_SEGMENTER: partial(SmallUnet, recipe.backbone, classes),
        "unet-vgg": partial(VggUnet, classes, False),
        "unet-vgg-cbam": partial(VggUnet, classes, True),
        "unet-shufflenetv2": partial(_outside_timm, ShuffleUnet, classes),
        "unet-mobilenetv3": partial(on_timm, smp.Unet, _MOBILENET_V3, classes),
        "pspnet-resnet50": partial(pspnet, RESNET, classes, recipe.image_size),
        "pspnet-mobilenetv2": partial(pspnet, _MOBILENET_V2, classes, recipe.image_size),
        "fcn": partial(Fcn, classes),
        "deeplabv3plus": partial(on_timm, smp.DeepLabV3Plus, RESNET, classes),
        "segnet": partial(SegNet, classes),
        "segformer": partial(_outside_timm, segformer, classes),
    }
    return with_pretrained(builders[recipe.model], recipe)


def _outside_timm(make: Any, classes: int, pretrained: bool, pretrained_cfg_overlay: Any = None) -> nn.Module:
    """Takes timm's arguments, for an encoder from another library."""
    network = make(classes, pretrained and not pretrained_cfg_overlay)
    if pretrained_cfg_overlay:
        start_from(network.encoder, Path(pretrained_cfg_overlay["file"]))
    return network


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
