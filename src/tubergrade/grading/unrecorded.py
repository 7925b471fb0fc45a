"""Things of a tuber's size that the finder half believed in, and that got no record."""

from collections.abc import Sequence

import numpy as np

from tubergrade.core.geometry import Box, area, bounds, overlap
from tubergrade.inference.candidates import Candidates

_HALF_BELIEVED = 0.5  # of the model's threshold
_ALIKE = 4  # times the area of the median tuber's box, either way
_RECORDED = 0.4  # of its box: with more inside the recorded boxes, it is a part of those tubers


def unrecorded(candidates: Candidates, recorded: Sequence[Box], threshold: float) -> list[Box]:
    """Give the boxes of such things. Without any tuber there is no size to go by, and the photo is listed anyway."""
    if not recorded:
        return []
    boxes = candidates.merged(_HALF_BELIEVED * threshold).boxes
    sizes = area(boxes) / np.median(area(recorded))
    apart = overlap(boxes, recorded).sum(1) < _RECORDED * area(boxes)
    return [bounds(box) for box in boxes[apart & (sizes > 1 / _ALIKE) & (sizes < _ALIKE)]]
