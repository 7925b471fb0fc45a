"""An exported segmenter: from tubers' boxes to their outlines and defects, at the photo's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from tubergrade.datasets.samples import FIRST_DEFECT, SOUND
from tubergrade.geometry import Box, Window, crop, distance_from_centre, window_around
from tubergrade.grading.cards import SegmenterCard
from tubergrade.grading.runtime import Network
from tubergrade.images import Array, Size, resize, resize_mask, size_of

NETWORK = "segmenter.onnx"


@dataclass(frozen=True)
class Surface:
    """One tuber's pixels, in a window of the photo: 0 not this tuber, 1 sound, 2 and up defects."""

    window: Window
    marks: Array

    def count(self, value: int) -> int:
        """The pixels with this value or a higher one."""
        return int(np.count_nonzero(self.marks >= value))


def paint(surfaces: Sequence[Surface], size: Size) -> Array:
    """The whole photo's mask."""
    mask = np.zeros(size[::-1], np.uint8)
    for surface in surfaces:
        crop(mask, surface.window)[:] |= surface.marks
    return mask


class Surveyor:
    def __init__(self, folder: Path, many: bool = False) -> None:
        self.card = SegmenterCard.read(folder)
        self.network = Network(folder / NETWORK, many)

    def survey(self, rgb: Array, boxes: Sequence[Box]) -> list[Surface]:
        surfaces = [self._surface(rgb, box) for box in boxes]
        for first, second in combinations(zip(boxes, surfaces, strict=True), 2):
            _settle(*first, *second)
        return surfaces

    def network_input(self, rgb: Array, box: Box) -> tuple[Array, Window]:
        window = window_around(box, self.card.margin, size_of(rgb))
        return resize(crop(rgb, window), (self.card.image_size,) * 2), window

    def _surface(self, rgb: Array, box: Box) -> Surface:
        part, window = self.network_input(rgb, box)
        planes, size = self.network(part), (window[2] - window[0], window[3] - window[1])
        marks = _largest_part(cv2.resize(planes[0], size) > 0)
        if self.card.defects and planes[1].max() > self.card.defect_threshold:
            defect = (cv2.resize(planes[1], size) > self.card.defect_threshold).view(np.uint8) & marks
            marks += defect * resize_mask(planes[2].round().clip(FIRST_DEFECT).astype(np.uint8) - SOUND, size)
        return Surface(window, marks)


def _largest_part(inside: Array) -> Array:
    """A tuber is in one piece, and has no holes to see through."""
    contours, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    marks = np.zeros(inside.shape, np.uint8)
    return cv2.fillPoly(marks, [max(contours, key=cv2.contourArea)], SOUND) if contours else marks


def _settle(box: Box, surface: Surface, other_box: Box, other: Surface) -> None:
    """A pixel that two tubers claim goes to the one whose centre is nearer, measured in its own size."""
    a, b = surface.window, other.window
    shared = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    if shared[0] >= shared[2] or shared[1] >= shared[3]:
        return
    own, others = (
        crop(marks, (shared[0] - x, shared[1] - y, shared[2] - x, shared[3] - y))
        for marks, (x, y) in ((surface.marks, a[:2]), (other.marks, b[:2]))
    )
    contested = (own > 0) & (others > 0)
    if contested.any():
        nearer = distance_from_centre(box, shared) <= distance_from_centre(other_box, shared)
        own[contested & ~nearer] = others[contested & nearer] = 0
