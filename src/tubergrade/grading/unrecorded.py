"""Things of a tuber's size that the finder half believed in, and that got no record."""

from collections.abc import Sequence

import numpy as np

from tubergrade.core.geometry import Box, area, overlapping
from tubergrade.inference.candidates import Candidates

_HALF_BELIEVED = 0.5  # of the model's threshold
_ALIKE = 4  # times the area of the usual tuber's box, either way
_RECORDED = 0.4  # of its box: with more inside the recorded boxes, it is a part of those tubers


def unrecorded(
    candidates: Candidates, recorded: Sequence[Box], threshold: float, seen_before: Sequence[Box] = ()
) -> Candidates:
    """Give such things, surest first. Without any tuber there is no size to go by, and so there are none.

    Args:
        candidates: What the finder proposed in one photo or frame.
        recorded: The boxes of the tubers in it.
        threshold: The score from which the model takes a thing for a tuber.
        seen_before: Tubers' boxes from the same camera, for a frame that shows none.
    """
    things = candidates.merged(_HALF_BELIEVED * threshold)
    examples = recorded or seen_before
    if not examples:
        return things[np.zeros(len(things), bool)]
    sizes = area(things.boxes) / np.median(area(examples))
    positions, _, shared = overlapping(things.boxes, recorded)
    apart = np.bincount(positions, shared, len(things)) < _RECORDED * area(things.boxes)
    return things[apart & (sizes > 1 / _ALIKE) & (sizes < _ALIKE)]
