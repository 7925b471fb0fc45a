"""The segmenters' params."""

from typing import Annotated, ClassVar, Self

from pydantic import Field

from tubergrade.core.settings import Count, Share
from tubergrade.models.recipe import Recipe
from tubergrade.models.registry import Kind


class SegmenterRecipe(Recipe):
    kind: ClassVar[Kind] = "segmenter"
    outline_epochs: Count | None = None  # at most, where there are no defect masks: outlines are soon learnt
    outline_size: Annotated[int, Field(ge=64, multiple_of=32)] | None = None  # likewise, for image_size
    swap_ground: Share = 0  # of the crops that have no defect mask
    shrink_to_tubers: bool = False  # image_size shrinks where the tubers have fewer pixels
    tubers_per_epoch: Count | None = None  # at most; each epoch draws them afresh

    def for_outlines(self) -> Self:
        """Give the recipe for a training with no defect masks."""
        epochs = min(self.epochs, self.outline_epochs or self.epochs)
        image_size = min(self.image_size, self.outline_size or self.image_size)
        return self.model_copy(update={"epochs": epochs, "image_size": image_size})
