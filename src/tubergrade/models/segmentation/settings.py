"""The segmenters' params."""

from typing import ClassVar

from tubergrade.core.settings import Count
from tubergrade.models.recipe import Recipe
from tubergrade.models.registry import Kind


class SegmenterRecipe(Recipe):
    kind: ClassVar[Kind] = "segmenter"
    outline_epochs: Count | None = None  # at most, where there are no defect masks: outlines are soon learnt
    shrink_to_tubers: bool = False  # image_size shrinks where the tubers have fewer pixels
    tubers_per_epoch: Count | None = None  # at most; each epoch draws them afresh
