"""Parts of labelled photos: a close-up of each tuber, and views in which the tubers are large enough to find."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.geometry import Window, area, bounds, crop, fill, mask_bounds, overlap, rescale, window_around
from tubergrade.core.images import Array, shrink, size_of
from tubergrade.core.samples import Sample, Tuber

SIDE = 256  # of a scene and of a view
_SHORTEST = 28  # pixels, of a view's typical tuber
_CLOSE_UP_MARGIN = 0.2  # of the box, on each side
_CLOSE_UP_SIDE = 256
_VISIBLE = 0.3  # of a box: with less, it is no tuber of a view
_OVAL = 0.92  # the IoU of a good outline with its ellipse
_FILLS_ITS_BOX = 0.8
_SMALLEST_CUTOUT = 48  # pixels

Picture = tuple[Array, tuple[Tuber, ...]]


def close_up(rgb: Array, tuber: Tuber) -> Picture:
    """Cut out one tuber with some ground around it."""
    window = window_around(tuber.box, _CLOSE_UP_MARGIN, size_of(rgb))
    return _part(rgb, (tuber,), window, _CLOSE_UP_SIDE)


def view(rgb: Array, sample: Sample, rng: Generator) -> Picture:
    """Give the whole photo or, if its tubers would then be too small, a part around one of them."""
    boxes, window = sample.boxes, (0, 0, *sample.size)
    length = float(np.median((boxes[:, 2:] - boxes[:, :2]).max(1))) if len(boxes) else np.inf
    if length * SIDE / max(sample.size) < _SHORTEST:
        side = length * SIDE / (_SHORTEST * rng.uniform(1, 3))
        corner = rng.choice(boxes)[:2] - rng.uniform(0, 0.7, 2) * side
        x, y = corner.clip(0, np.subtract(sample.size, side).clip(0))
        window = window_around((x, y, x + side, y + side), 0, sample.size)
    visible = overlap(boxes, window)[:, 0] >= _VISIBLE * area(boxes)
    tubers = [replace(tuber, outline=None) for tuber, shown in zip(sample.tubers, visible, strict=True) if shown]
    return _part(rgb, tuple(tubers), window, SIDE)


def is_clean(close: Sample) -> bool:
    """Say whether a close-up's outline is that of one whole tuber. In a heap, a matte often takes in a neighbour."""
    (tuber,) = close.tubers
    x0, y0, x1, y1 = tuber.box
    if not tuber.outline or min(x0, y0, close.size[0] - x1, close.size[1] - y1) < 2:
        return False
    if max(x1 - x0, y1 - y0) < _SMALLEST_CUTOUT or area(bounds(tuber.outline)) < _FILLS_ITS_BOX * area(tuber.box):
        return False
    inside = fill(tuber.outline, (0, 0, *close.size))
    edge = np.vstack(cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])
    oval = cv2.ellipse(np.zeros(inside.shape, np.uint8), cv2.fitEllipse(edge), 1, -1) > 0
    return bool((inside & oval).sum() >= _OVAL * (inside | oval).sum())


def cutout(rgb: Array, tuber: Tuber) -> Array:
    """Give a tuber's own pixels, as RGBA."""
    inside = fill(tuber.outline or (), (0, 0, *size_of(rgb)))
    return crop(np.dstack([rgb, inside * np.uint8(255)]), mask_bounds(inside))


def _part(rgb: Array, tubers: tuple[Tuber, ...], window: Window, side: int) -> Picture:
    whole = crop(rgb, window)
    small = shrink(whole, side)
    x_scale, y_scale = np.divide(size_of(small), size_of(whole)).tolist()
    move = (x_scale, y_scale), (-window[0] * x_scale, -window[1] * y_scale)
    moved = []
    for tuber in tubers:
        box = bounds(np.clip(rescale(tuber.box, *move), 0, size_of(small) * 2))
        moved.append(replace(tuber, box=box, outline=tuber.outline and rescale(tuber.outline, *move)))
    return small, tuple(moved)
