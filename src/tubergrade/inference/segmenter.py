"""An exported segmenter: from tubers' boxes to their outlines and defects, at the photo's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from tubergrade.core.geometry import (
    Box,
    Outline,
    Window,
    bounds,
    box_crop,
    crop,
    distance_from_centre,
    fill,
    largest_contour,
    outline_along,
    overlapping,
)
from tubergrade.core.images import Array, Size, resize_mask, size_of
from tubergrade.core.samples import FIRST_DEFECT, SOUND
from tubergrade.inference.cards import SegmenterCard
from tubergrade.inference.edges import snapped
from tubergrade.inference.runtime import Network, for_each_tuber

NETWORK = "segmenter.onnx"
_STRAIGHT = 0.1  # of a window's side: an outline that runs along more of it is cut off
_GROWTH = 0.1  # of the box
_ONE_OUTLINE = 0.6  # the IoU from which two masks are of one tuber
Outliner = Callable[[Array, Box], Outline | None]  # draws outlines in the network's stead


@dataclass(frozen=True)
class TuberMask:
    """One tuber's pixels, in a window of the photo: 0 not this tuber, 1 sound, 2 and up defects."""

    window: Window
    marks: Array
    edge: Array | None = None  # its contour in the window, or None if it has no pixels to speak of

    @cached_property
    def outline(self) -> Outline:
        if self.edge is None:
            return ()
        return outline_along(self.edge, self.window[:2])

    @property
    def sides(self) -> tuple[float, float]:
        """The length and the width of the smallest rectangle around it."""
        if self.edge is None:
            return 0.0, 0.0
        # The contour runs through the border pixels' centres, so it is a pixel short.
        width, length = sorted(cv2.minAreaRect(self.edge)[1])
        return length + 1, width + 1

    def count(self, value: int) -> int:
        """Count the pixels with this value or a higher one."""
        return int(np.count_nonzero(self.marks >= value))

    def defect_counts(self, kinds: int) -> list[int]:
        """Count the pixels of each kind of defect."""
        counts = [0] * kinds
        for value in range(FIRST_DEFECT, int(self.marks.max()) + 1):
            counts[value - FIRST_DEFECT] = int(np.count_nonzero(self.marks == value))
        return counts

    def cut_off(self, size: Size) -> list[bool]:
        """Say whether it runs into its window's left, top, right and bottom, where the photo goes on."""
        x0, y0, x1, y1 = self.window
        rims = self.marks[:, 0], self.marks[0], self.marks[:, -1], self.marks[-1]
        goes_on = x0 > 0, y0 > 0, x1 < size[0], y1 < size[1]
        covered = [np.count_nonzero(rim) / len(rim) for rim in rims]
        return [bool(more and share > _STRAIGHT) for share, more in zip(covered, goes_on, strict=True)]

    def part(self, window: Window) -> Array:
        """Give a view of the marks in a smaller window of the photo."""
        x, y = self.window[:2]
        return crop(self.marks, (window[0] - x, window[1] - y, window[2] - x, window[3] - y))


def paint(masks: Sequence[TuberMask], size: Size) -> Array:
    """Join tubers' masks into one of the whole photo."""
    whole = np.zeros(size[::-1], np.uint8)
    for mask in masks:
        crop(whole, mask.window)[:] |= mask.marks
    return whole


class Segmenter:
    """Marks the outline and the defects in each tuber's box.

    Args:
        folder: Holds `segmenter.onnx` and `segmenter.json`.
        concurrent: Whether several threads will call it at once.
        outliner: Draws the outlines instead of the network.
    """

    def __init__(self, folder: Path, concurrent: bool = False, outliner: Outliner | None = None) -> None:
        self.card = SegmenterCard.read(folder)
        self.network: Callable[[Array], Array] = Network(folder / NETWORK, concurrent=True, exact=False)
        self._concurrent = concurrent
        self._outliner = outliner

    def segment(self, rgb: Array, boxes: Sequence[Box]) -> list[TuberMask]:
        """Give a mask for each box. No two share a pixel."""
        return _parted(boxes, self._masks(rgb, boxes))

    def segment_distinct(self, rgb: Array, boxes: Sequence[Box]) -> dict[int, TuberMask]:
        """The same, by each box's position. Boxes that share one outline are one tuber, and only the first is kept."""
        masks = dict(enumerate(self._masks(rgb, boxes)))
        for first, second in _neighbours(list(masks.values())):
            if first in masks and second in masks and _are_one(masks[first], masks[second]):
                del masks[second]
        kept_boxes = [boxes[position] for position in masks]
        return dict(zip(masks, _parted(kept_boxes, list(masks.values())), strict=True))

    def network_input(self, rgb: Array, box: Box) -> tuple[Array, Window]:
        """Cut out the box with its margin, and stretch it to the network's size."""
        return box_crop(rgb, box, self.card.margin, self.card.image_size)

    def _masks(self, rgb: Array, boxes: Sequence[Box]) -> list[TuberMask]:
        return for_each_tuber(partial(self._mask, rgb), boxes, self._concurrent)

    def _mask(self, rgb: Array, box: Box) -> TuberMask:
        """Where a short box cuts the outline off, look again with a longer one."""
        mask = self._mask_in(rgb, box)
        for _ in range(self.card.regrowths):
            cut_off = mask.cut_off(size_of(rgb))
            if not any(cut_off):
                break
            width, height = box[2] - box[0], box[3] - box[1]
            box = bounds(np.add(box, _GROWTH * np.multiply(cut_off, (-width, -height, width, height))))
            mask = self._mask_in(rgb, box)
        return mask

    def _mask_in(self, rgb: Array, box: Box) -> TuberMask:
        part, window = self.network_input(rgb, box)
        planes = self.network(part)
        size = (window[2] - window[0], window[3] - window[1])
        marks = np.zeros(size[::-1], np.uint8)
        if self._outliner:
            outline = self._outliner(rgb, box)
            if outline:
                marks |= fill(outline, window)
            edge = largest_contour(marks)
        else:
            # A tuber is in one piece, and has no holes to see through.
            edge = largest_contour(cv2.resize(planes[0], size) > 0)
            if edge is not None:
                edge = snapped(crop(rgb, window), edge) if self.card.snaps else edge
                cv2.fillPoly(marks, [edge], SOUND)
        if self.card.defects:
            self._mark_defects(marks, planes)
        return TuberMask(window, marks, edge)

    def _mark_defects(self, marks: Array, planes: Array) -> None:
        found = planes[1] > self.card.defect_threshold
        if not found.any():
            return
        size = size_of(marks)
        defect = (cv2.resize(planes[1], size) > self.card.defect_threshold).view(np.uint8) & marks
        steps = planes[2].round().clip(FIRST_DEFECT).astype(np.uint8) - SOUND  # from sound to each pixel's kind
        kinds = steps[found]
        if (kinds == kinds[0]).all():
            marks += defect * kinds[0]
        else:
            marks += defect * resize_mask(steps, size)


def _neighbours(masks: Sequence[TuberMask]) -> list[tuple[int, int]]:
    """List the pairs of positions whose windows overlap, the earlier first."""
    windows = [mask.window for mask in masks]
    firsts, seconds, _ = overlapping(windows, windows)
    return sorted(pair for pair in zip(firsts.tolist(), seconds.tolist(), strict=True) if pair[0] < pair[1])


def _shared_window(mask: TuberMask, other: TuberMask) -> Window:
    a, b = mask.window, other.window
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def _are_one(mask: TuberMask, other: TuberMask) -> bool:
    window = _shared_window(mask, other)
    shared = np.count_nonzero((mask.part(window) > 0) & (other.part(window) > 0))
    return bool(shared and shared > _ONE_OUTLINE * (mask.count(SOUND) + other.count(SOUND) - shared))


def _parted(boxes: Sequence[Box], masks: list[TuberMask]) -> list[TuberMask]:
    trimmed = set()
    for first, second in _neighbours(masks):
        if _settle(boxes[first], masks[first], boxes[second], masks[second]):
            trimmed |= {first, second}
    for position in trimmed:
        masks[position] = replace(masks[position], edge=largest_contour(masks[position].marks))
    return masks


def _settle(box: Box, mask: TuberMask, other_box: Box, other: TuberMask) -> bool:
    """Give each pixel that both claim to the tuber whose centre is nearer, in its own size. Says if there was any."""
    shared = _shared_window(mask, other)
    marks, other_marks = mask.part(shared), other.part(shared)
    contested = (marks > 0) & (other_marks > 0)
    if not contested.any():
        return False
    nearer = distance_from_centre(box, shared) <= distance_from_centre(other_box, shared)
    marks[contested & ~nearer] = 0
    other_marks[contested & nearer] = 0
    return True
