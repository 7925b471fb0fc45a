"""Tubers and their outlines, from masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from tubergrade.core.geometry import Box, Outline, bounds, crop, distance_from_centre, iou, mask_bounds, overlap, trace
from tubergrade.core.geometry import window_around as around
from tubergrade.core.images import Array, size_of

_SPECK = 0.02  # of the largest part's area: a slip of the brush, not a tuber
_FITS = 0.6  # the IoU with a box from which an outline is that tuber's
_WAIST = 0.15  # a dent this deep, as a share of the part's width, on two sides


def parts_of(instances: Array, connected: bool) -> list[tuple[Box, Outline | None]]:
    """Each numbered instance's box and outline or, if `connected`, each connected part's, specks left out."""
    if connected:
        _, instances, stats, _ = cv2.connectedComponentsWithStats((instances > 0).view(np.uint8))
        areas = stats[1:, cv2.CC_STAT_AREA]
        numbers = np.flatnonzero(areas >= max(9, _SPECK * areas.max(initial=0))) + 1
    else:
        numbers = np.flatnonzero(np.bincount(instances.ravel())[1:]) + 1
    parts = (instances == number for number in numbers)
    return [(bounds(mask_bounds(part)), trace(part)) for part in parts]


def outline_in(box: Box, neighbours: Sequence[Box], surface: Array) -> Outline | None:
    """The outline that a mask gives the tuber in a box; None if the mask shows no whole tuber there."""
    window = around(box, 0.05, size_of(surface))
    inside = crop(surface, window) > 0
    # Where tubers touch, a pixel goes to the box whose centre is nearest, measured in that box's inside size.
    for other in neighbours:
        if other != box and overlap(window, other).item():
            inside &= distance_from_centre(box, window) <= distance_from_centre(other, window)
    return fitting(box, [trace(inside, window[:2])])


def fitting(box: Box, outlines: Sequence[Outline | None]) -> Outline | None:
    scored = [(iou(box, bounds(outline)).item(), outline) for outline in outlines if outline]
    score, best = max(scored, default=(0, None))
    return best if score >= _FITS else None


def has_waist(outline: Outline) -> bool:
    """Whether an outline is pinched from two sides, as that of two touching tubers is."""
    contour = np.reshape(outline, (-1, 1, 2)).astype(np.int32)
    hull = np.sort(cv2.convexHull(contour, returnPoints=False), axis=0)
    dents = cv2.convexityDefects(contour, hull) if len(hull) > 3 else None
    width = min(cv2.minAreaRect(contour)[1])
    return dents is not None and int(np.sum(dents.reshape(-1, 4)[:, 3] / 256 > _WAIST * width)) >= 2
