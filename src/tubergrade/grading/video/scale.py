"""A line's camera does not move, so the scale is searched for only until a tuber has shown it."""

from collections.abc import Iterable, Iterator

import cv2

from tubergrade.core.images import Array, size_of
from tubergrade.grading.grader import Grader, cut_sides

_EVERY = 5  # frames


def with_graders(frames: Iterable[tuple[int, Array]], grader: Grader) -> Iterator[tuple[int, Array, Grader]]:
    """Give each numbered BGR frame the grader to use: from the first whole tuber on, one that knows its size."""
    searching = grader.detector.card.zooms
    for position, (number, bgr) in enumerate(frames):
        if searching and position % _EVERY == 0:
            boxes = [found.box for found in grader.detector.detect(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))]
            whole = [box for box in boxes if not any(cut_sides(box, size_of(bgr)))]
            if whole:
                longest = max(max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in whole)
                grader = Grader(grader.card, grader.detector.for_tubers_of(longest, size_of(bgr)), grader.segmenter)
                searching = False
        yield number, bgr, grader
