"""The segmenters' names and params."""

from pydantic import field_validator

from tubergrade.core.settings import Count
from tubergrade.models.recipe import Recipe, known_model

TIMM_SEGMENTER = "timm-unet"
_UNETS = ("unet", "unet-vgg", "unet-vgg-cbam", "unet-shufflenetv2", "unet-mobilenetv3")
_RIVALS = ("pspnet-resnet50", "pspnet-mobilenetv2", "fcn", "deeplabv3plus", "segnet", "segformer")
SEGMENTERS = (TIMM_SEGMENTER, *_UNETS, *_RIVALS)


class SegmenterRecipe(Recipe):
    outline_epochs: Count | None = None  # at most, where there are no defect masks: outlines are soon learnt
    shrink_to_tubers: bool = False  # image_size shrinks where the tubers have fewer pixels
    tubers_per_epoch: Count | None = None  # at most; each epoch draws them afresh

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        return known_model(name, SEGMENTERS)
