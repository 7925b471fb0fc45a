"""An exported segmenter: from tubers' boxes to their outlines and defects, at the photo's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from tubergrade.core.geometry import (
    Box,
    Outline,
    Window,
    crop,
    distance_from_centre,
    fill,
    largest_contour,
    outline_along,
    trace,
    window_around,
)
from tubergrade.core.images import Array, Size, resize, resize_mask, size_of
from tubergrade.core.samples import FIRST_DEFECT, SOUND
from tubergrade.inference.cards import SegmenterCard
from tubergrade.inference.runtime import Network

NETWORK = "segmenter.onnx"
Outliner = Callable[[Array, Box], Outline | None]  # draws outlines in the network's stead


@dataclass(frozen=True)
class TuberMask:
    """One tuber's pixels, in a window of the photo: 0 not this tuber, 1 sound, 2 and up defects."""

    window: Window
    marks: Array
    edge: Array | None = None  # its contour in the window, if that is known already

    @property
    def outline(self) -> Outline:
        if self.edge is None:
            return trace(self.marks, self.window[:2]) or ()
        return outline_along(self.edge, self.window[:2])

    def count(self, value: int) -> int:
        """The pixels with this value or a higher one."""
        return int(np.count_nonzero(self.marks >= value))


def paint(surfaces: Sequence[TuberMask], size: Size) -> Array:
    """The whole photo's mask."""
    mask = np.zeros(size[::-1], np.uint8)
    for surface in surfaces:
        crop(mask, surface.window)[:] |= surface.marks
    return mask


class Segmenter:
    def __init__(self, folder: Path, concurrent: bool = False, outliner: Outliner | None = None) -> None:
        self.card, self._outliner = SegmenterCard.read(folder), outliner
        self.network: Callable[[Array], Array] = Network(folder / NETWORK, concurrent, exact=False)

    def segment(self, rgb: Array, boxes: Sequence[Box]) -> list[TuberMask]:
        surfaces = [self._surface(rgb, box) for box in boxes]
        for a, b in combinations(range(len(boxes)), 2):
            if _settle(boxes[a], surfaces[a], boxes[b], surfaces[b]):
                surfaces[a], surfaces[b] = replace(surfaces[a], edge=None), replace(surfaces[b], edge=None)
        return surfaces

    def network_input(self, rgb: Array, box: Box) -> tuple[Array, Window]:
        window = window_around(box, self.card.margin, size_of(rgb))
        return resize(crop(rgb, window), (self.card.image_size,) * 2), window

    def _surface(self, rgb: Array, box: Box) -> TuberMask:
        part, window = self.network_input(rgb, box)
        planes, size = self.network(part), (window[2] - window[0], window[3] - window[1])
        marks, edge = np.zeros(size[::-1], np.uint8), None
        if self._outliner:
            marks |= fill(outline, window) if (outline := self._outliner(rgb, box)) else False
        # A tuber is in one piece, and has no holes to see through.
        elif (edge := largest_contour(cv2.resize(planes[0], size) > 0)) is not None:
            cv2.fillPoly(marks, [edge], SOUND)
        if self.card.defects and (found := planes[1] > self.card.defect_threshold).any():
            defect = (cv2.resize(planes[1], size) > self.card.defect_threshold).view(np.uint8) & marks
            steps = planes[2].round().clip(FIRST_DEFECT).astype(np.uint8) - SOUND
            kinds = steps[found]
            marks += defect * (kinds[0] if (kinds == kinds[0]).all() else resize_mask(steps, size))
        return TuberMask(window, marks, edge)


def _settle(box: Box, surface: TuberMask, other_box: Box, other: TuberMask) -> bool:
    """A pixel that both claim goes to the tuber whose centre is nearer, in its own size. Whether there was any."""
    a, b = surface.window, other.window
    shared = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    if shared[0] >= shared[2] or shared[1] >= shared[3]:
        return False
    own, others = (
        crop(marks, (shared[0] - x, shared[1] - y, shared[2] - x, shared[3] - y))
        for marks, (x, y) in ((surface.marks, a[:2]), (other.marks, b[:2]))
    )
    contested = (own > 0) & (others > 0)
    if found := bool(contested.any()):
        nearer = distance_from_centre(box, shared) <= distance_from_centre(other_box, shared)
        own[contested & ~nearer] = others[contested & nearer] = 0
    return found
