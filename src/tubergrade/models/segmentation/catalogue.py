"""tubergrade's own segmenters. Each scores background, sound surface and each kind of defect in one tuber's crop."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tubergrade.models.registry import register_segmenter
from tubergrade.models.segmentation.settings import SegmenterRecipe

if TYPE_CHECKING:
    from torch.nn import Module

_MOBILENET_V2, _MOBILENET_V3 = "mobilenetv2_100.ra_in1k", "mobilenetv3_large_100.ra_in1k"


@register_segmenter("timm-unet")
def timm_unet(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation.unets import SmallUnet

    return _pretrained(recipe, SmallUnet, recipe.backbone, classes)


@register_segmenter("unet")
def unet(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation.unets import PlainUnet
    from tubergrade.models.weights import require_no_download, start_from

    require_no_download(recipe)
    network = PlainUnet(classes)
    if recipe.weights:
        start_from(network, Path(recipe.weights))
    return network


@register_segmenter("unet-vgg", "unet-vgg-cbam")
def unet_vgg(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation.unets import VggUnet

    return _pretrained(recipe, VggUnet, classes, recipe.model.endswith("-cbam"))


@register_segmenter("unet-shufflenetv2")
def unet_shufflenet(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation.unets import ShuffleUnet

    return _pretrained(recipe, _outside_timm, ShuffleUnet, classes)


@register_segmenter("unet-mobilenetv3")
def unet_mobilenet(recipe: SegmenterRecipe, classes: int) -> Module:
    from segmentation_models_pytorch import Unet

    from tubergrade.models.segmentation.baselines import on_timm

    return _pretrained(recipe, on_timm, Unet, _MOBILENET_V3, classes)


@register_segmenter("pspnet-resnet50", "pspnet-mobilenetv2")
def pspnet(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.layers import RESNET
    from tubergrade.models.segmentation import baselines

    backbone = RESNET if recipe.model == "pspnet-resnet50" else _MOBILENET_V2
    return _pretrained(recipe, baselines.pspnet, backbone, classes, recipe.image_size)


@register_segmenter("fcn")
def fcn(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation.baselines import Fcn

    return _pretrained(recipe, Fcn, classes)


@register_segmenter("deeplabv3plus")
def deeplab(recipe: SegmenterRecipe, classes: int) -> Module:
    from segmentation_models_pytorch import DeepLabV3Plus

    from tubergrade.models.layers import RESNET
    from tubergrade.models.segmentation.baselines import on_timm

    return _pretrained(recipe, on_timm, DeepLabV3Plus, RESNET, classes)


@register_segmenter("segnet")
def segnet(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation.segnet import SegNet

    return _pretrained(recipe, SegNet, classes)


@register_segmenter("segformer")
def segformer(recipe: SegmenterRecipe, classes: int) -> Module:
    from tubergrade.models.segmentation import baselines

    return _pretrained(recipe, _outside_timm, baselines.segformer, classes)


def _pretrained(recipe: SegmenterRecipe, make: Callable[..., Module], *arguments: Any) -> Module:
    from tubergrade.models.weights import with_pretrained

    return with_pretrained(partial(make, *arguments), recipe)


def _outside_timm(make: Any, classes: int, pretrained: bool, pretrained_cfg_overlay: Any = None) -> Module:
    """Take timm's arguments, for an encoder from another library."""
    from tubergrade.models.weights import start_from

    network = make(classes, pretrained and not pretrained_cfg_overlay)
    if pretrained_cfg_overlay:
        start_from(network.encoder, Path(pretrained_cfg_overlay["file"]))
    return network
