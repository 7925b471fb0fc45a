"""Tubers and their outlines, from masks."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import find_objects

from tubergrade.core.geometry import Box, Outline, Window, bounds, crop, distance_from_centre, iou, overlap, trace
from tubergrade.core.geometry import window_around as around
from tubergrade.core.images import Array, size_of
from tubergrade.core.samples import FIRST_DEFECT

_SPECK = 0.02  # of the largest part's area: a slip of the brush, not a tuber
_FITS = 0.6  # the IoU with a box from which an outline is that tuber's
_MOSTLY = 0.99
_SET_IN = 0.3  # of a spot's rim borders its tuber; tubers that only touch share less
_WAIST = 0.15  # a dent this deep, as a share of the part's width, on two sides


def parts_of(instances: Array, connected: bool) -> list[tuple[Box, Outline | None]]:
    """Each numbered instance's box and outline or, if `connected`, each connected part's, specks left out."""
    if connected:
        instances, numbers, stats = _components(instances)
        windows = {number: _window(*stats[number, :4].tolist()) for number in numbers.tolist()}
    else:
        windows = _windows(instances)
    return [
        (bounds(window), trace(crop(instances, window) == number, window[:2])) for number, window in windows.items()
    ]


def _window(x: int, y: int, width: int, height: int) -> Window:
    return x, y, x + width, y + height


def _windows(instances: Array) -> dict[int, Window]:
    found = enumerate(find_objects(instances), 1)
    return {number: (at[1].start, at[0].start, at[1].stop, at[0].stop) for number, at in found if at}


def boxes_of_parts(surface: Array) -> Array:
    """Give the box of each connected part, specks left out."""
    _, numbers, stats = _components(surface)
    return np.reshape([_window(*stats[number, :4]) for number in numbers], (-1, 4))


def _components(surface: Array) -> tuple[Array, Array, Array]:
    """Number the connected parts. Also gives the numbers of those that are no specks, and OpenCV's statistics."""
    _, numbered, stats, _ = cv2.connectedComponentsWithStats((surface > 0).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    return numbered, np.flatnonzero(areas >= max(9, _SPECK * areas.max(initial=0))) + 1, stats


def with_spots_joined(instances: Array, surface: Array) -> Array:
    """Give each instance that is a defect to the one that it lies in, since CVAT numbers spots as it does tubers."""
    instances = instances.copy()
    for number, tight in _windows(instances).items():
        window = around(tight, 0.1, size_of(instances))
        near = crop(instances, window)
        part = near == number
        rim = near[cv2.dilate(part.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) & ~part]
        contacts = np.bincount(rim, minlength=2)[1:]
        is_defect = (crop(surface, window)[part] >= FIRST_DEFECT).mean() > _MOSTLY
        if is_defect and rim.size and contacts.max() >= _SET_IN * rim.size:
            near[part] = contacts.argmax() + 1
    return instances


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
