"""How large a segmenter's crops need to be for the tubers in these photos."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from tubergrade.core.samples import Sample
from tubergrade.models.segmentation.settings import SegmenterRecipe

_SMALLEST = 128


def sized_for(samples: Sequence[Sample], recipe: SegmenterRecipe) -> SegmenterRecipe:
    """Enlarging a crop adds time and no detail, so the crops are no larger than three in four tubers need."""
    lengths = np.concatenate([(sample.boxes[:, 2:] - sample.boxes[:, :2]).max(1) for sample in samples])
    needed = max(_SMALLEST, 32 * math.ceil(np.percentile(lengths, 75) / 32)) if len(lengths) else recipe.image_size
    if not recipe.shrink_to_tubers or needed >= recipe.image_size:
        return recipe
    print(f"  the tubers are small, so image_size shrinks to {needed} (shrink_to_tubers)", file=sys.stderr)
    return recipe.model_copy(update={"image_size": needed})
