"""A line's camera does not move, so the scale is searched for only until a tuber has shown it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2

from tubergrade.core.geometry import Box, bounds
from tubergrade.core.images import Array, size_of
from tubergrade.grading.grader import Grader, cut_sides

_EVERY = 5  # frames


@dataclass(frozen=True)
class Scale:
    grader: Grader  # it begins at the size of the tubers below, if there are any
    tubers: Sequence[Box] = ()  # the first whole ones that the camera showed


def with_scales(frames: Iterable[tuple[int, Array]], grader: Grader) -> Iterator[tuple[int, Array, Scale]]:
    """Give each numbered BGR frame what is known of the scale by then."""
    scale = Scale(grader)
    for position, (number, bgr) in enumerate(frames):
        if grader.detector.card.zooms and not scale.tubers and position % _EVERY == 0:
            scale = _scale_of(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), grader)
        yield number, bgr, scale


def _scale_of(rgb: Array, grader: Grader) -> Scale:
    detector, size = grader.detector, size_of(rgb)
    boxes = map(bounds, detector.propose(rgb).merged(detector.card.confidence).boxes)
    whole = [box for box in boxes if not any(cut_sides(box, size))]
    if not whole:
        return Scale(grader)
    longest = max(max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in whole)
    return Scale(Grader(grader.card, detector.for_tubers_of(longest, size), grader.segmenter), whole)
