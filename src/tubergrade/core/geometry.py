"""Boxes and outlines. Coordinates are 0-based pixel edges: a whole photo is (0, 0, width, height)."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tubergrade.core.images import Array, Size, resize, size_of

Box = tuple[float, float, float, float]  # x0, y0, x1, y1
Window = tuple[int, int, int, int]  # a box of whole pixels
Outline = tuple[float, ...]  # x, y, x, y, ...

_COMPARED_AT_ONCE = 32


def area(boxes: ArrayLike) -> Array:
    boxes = np.asarray(boxes, float)
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def overlap(first: ArrayLike, second: ArrayLike) -> Array:
    """The area that each of N boxes shares with each of M, as (N, M)."""
    return _shared_area(np.asarray(first, float).reshape(-1, 1, 4), np.asarray(second, float).reshape(1, -1, 4))


def overlapping(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array, Array]:
    """Only the pairs that share some area: their positions in `first`, those in `second`, and the areas.

    The boxes are halved by place until few are left, so that thousands cost little more for each than ten do.
    """
    a, b = np.asarray(first, float).reshape(-1, 4), np.asarray(second, float).reshape(-1, 4)

    def pairs(rows: Array, columns: Array) -> Array:
        if len(rows) <= _COMPARED_AT_ONCE:
            row, column = overlap(a[rows], b[columns]).nonzero()
            return np.array([rows[row], columns[column]])
        corners = a[rows, :2]
        order = corners[:, np.ptp(corners, 0).argmax()].argsort()
        halves = np.array_split(rows[order], 2)
        return np.hstack([pairs(half, columns[overlap(bounds(a[half]), b[columns])[0] > 0]) for half in halves])

    rows, columns = pairs(np.arange(len(a)), np.arange(len(b)))
    return rows, columns, _shared_area(a[rows], b[columns])


def _shared_area(a: Array, b: Array) -> Array:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return width.clip(0) * height.clip(0)


def iou(first: ArrayLike, second: ArrayLike) -> Array:
    """Intersection over union of each of N boxes with each of M, as (N, M)."""
    a, b = np.reshape(first, (-1, 4)), np.reshape(second, (-1, 4))
    shared = overlap(a, b)
    return shared / np.maximum(area(a)[:, None] + area(b) - shared, 1e-12)


def bounds(points: ArrayLike) -> Box:
    points = np.asarray(points, float).reshape(-1, 2)
    (x0, y0), (x1, y1) = points.min(0).tolist(), points.max(0).tolist()
    return x0, y0, x1, y1


def mask_bounds(mask: Array) -> Window:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, x + width, y + height


def window_around(box: Box, margin: float, size: Size) -> Window:
    """The box, grown on each side by a share of its size, as far as the photo goes."""
    x0, y0, x1, y1 = box
    dx, dy = margin * (x1 - x0), margin * (y1 - y0)
    left, top = min(max(0, math.floor(x0 - dx)), size[0] - 1), min(max(0, math.floor(y0 - dy)), size[1] - 1)
    return left, top, max(left + 1, min(size[0], math.ceil(x1 + dx))), max(top + 1, min(size[1], math.ceil(y1 + dy)))


def crop(pixels: Array, window: Window) -> Array:
    return pixels[window[1] : window[3], window[0] : window[2]]


def box_crop(pixels: Array, box: Box, margin: float, side: int) -> tuple[Array, Window]:
    """Cut out a box with its margin, stretched to a square. Also gives where it came from."""
    window = window_around(box, margin, size_of(pixels))
    return resize(crop(pixels, window), (side, side)), window


def distance_from_centre(box: Box, window: Window) -> Array:
    """For each pixel of the window: 0 at the box's centre, 1 on the ellipse that the box encloses."""
    x0, y0, x1, y1 = box
    xs = (2 * np.arange(window[0], window[2], dtype=np.float32) + 1 - x0 - x1) / (x1 - x0)
    ys = (2 * np.arange(window[1], window[3], dtype=np.float32) + 1 - y0 - y1) / (y1 - y0)
    return np.sqrt(xs[None] ** 2 + ys[:, None] ** 2)


def trace(mask: Array, origin: tuple[int, int] = (0, 0)) -> Outline | None:
    """The outline of the mask's largest part, through its border pixels' centres."""
    contour = largest_contour(mask)
    return None if contour is None else outline_along(contour, origin)


def largest_contour(mask: Array) -> Array | None:
    pixels = mask.view(np.uint8) if mask.dtype == bool else mask.astype(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea, default=None)
    return None if largest is None or len(largest) < 3 else largest


def outline_along(contour: Array, origin: tuple[int, int]) -> Outline:
    return tuple((contour.reshape(-1, 2) + origin + 0.5).ravel().tolist())


def fill(outline: ArrayLike, window: Window) -> Array:
    """Which pixels of the window an outline covers: the inverse of `trace`."""
    points = np.asarray(outline, float).reshape(-1, 2) - window[:2] - 0.5
    canvas = np.zeros((window[3] - window[1], window[2] - window[0]), np.uint8)
    cv2.fillPoly(canvas, [points.round().astype(np.int32)], 1)
    return canvas.view(bool)


def rescale(points: ArrayLike, scale: tuple[float, float], shift: tuple[float, float] = (0, 0)) -> tuple[float, ...]:
    """An outline's or a box's points, scaled and then shifted."""
    return tuple((np.asarray(points, float).reshape(-1, 2) * scale + shift).round(3).ravel().tolist())


def simplify(outline: Outline | None) -> Outline | None:
    """Within a pixel of the same line, through a fraction of the points."""
    points = cv2.approxPolyDP(np.reshape(outline, (-1, 2)).astype(np.float32), 0.75, True) if outline else []
    return tuple(np.ravel(points).tolist()) if len(points) >= 3 else outline
