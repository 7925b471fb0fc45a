"""The segmenters' names and params."""

from pydantic import field_validator

from tubergrade.recipe import Recipe, known_model
from tubergrade.settings import Count

TIMM_SEGMENTER = "timm-unet"
SEGMENTERS = (TIMM_SEGMENTER, "unet-vgg", "unet-vgg-cbam")


class SegmenterRecipe(Recipe):
    outline_epochs: Count | None = None  # at most, where there are no defect masks: outlines are soon learnt
    shrink_to_tubers: bool = False  # image_size shrinks where the tubers have fewer pixels
    tubers_per_epoch: Count | None = None  # at most; each epoch draws them afresh

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        return known_model(name, SEGMENTERS)
