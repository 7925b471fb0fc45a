"""How large a detector's input must be for the tubers in these photos."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import area
from tubergrade.core.samples import Sample
from tubergrade.models.detection.settings import DetectorRecipe

_LARGEST = 1024


def sized_for(samples: Sequence[Sample], recipe: DetectorRecipe) -> DetectorRecipe:
    """A wide shot of many small tubers needs more pixels than a close-up."""
    shares = np.concatenate([np.sqrt(area(sample.boxes)) / max(sample.size) for sample in samples])
    if not len(shares):
        raise TubergradeError("no training photo shows a tuber; add labelled photos")
    needed = min(_LARGEST, 32 * math.ceil(recipe.min_tuber_size / np.median(shares) / 32))
    if needed <= recipe.image_size:
        return recipe
    print(f"  the tubers are small, so image_size grows to {needed} (min_tuber_size)", file=sys.stderr)
    return recipe.model_copy(update={"image_size": needed})
