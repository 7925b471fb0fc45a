"""Shapes as the pixels that they cover on the upright photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from tubergrade.core.geometry import Box, Outline, Window, bounds, crop, fill, mask_bounds, overlapping, trace
from tubergrade.core.geometry import window_around as around
from tubergrade.core.images import Array, Size
from tubergrade.datasets.formats.shapes import Bitmap, Shape
from tubergrade.datasets.frames import Frame
from tubergrade.datasets.problems import BadFileError

_COMPACT = 0.65  # of its convex hull
_SQUARE = 0.02  # of a diagonal: how far a rectangle's corners may be off


@dataclass(frozen=True)
class Region:
    name: str
    box: Box
    window: Window
    pixels: Array  # which of the window's it covers
    is_outline: bool  # or else it is a box, upright or turned, which says nothing of a tuber's edge
    group: str | None = None
    is_crowd: bool = False

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    @cached_property
    def filled(self) -> Region:
        """Without its holes, since some tools cut each spot out of its tuber."""
        if not self.is_outline:
            return self
        canvas = self.pixels.astype(np.uint8)
        cv2.drawContours(canvas, _edges(canvas), -1, 1, cv2.FILLED)
        return replace(self, pixels=canvas.view(bool))

    def outline(self) -> Outline | None:
        """Trace its edge. Parts that lie apart are joined by a thread, so that one outline holds them all."""
        if not self.is_outline:
            return None
        canvas = self.pixels.astype(np.uint8)
        for first, second in pairwise(edge.reshape(-1, 2) for edge in _edges(canvas)):
            start = first[np.linalg.norm(first - second.mean(0), axis=1).argmin()]
            end = second[np.linalg.norm(second - start, axis=1).argmin()]
            cv2.line(canvas, start.tolist(), end.tolist(), 1)
        return trace(canvas, self.window[:2])

    def is_scattered(self) -> bool:
        """Say whether its parts lie further apart than those of a tuber behind a bar."""
        if self.pixels.all():
            return False
        edges = _edges(self.pixels.astype(np.uint8))
        return len(edges) > 1 and self.filled.area < _COMPACT * cv2.contourArea(cv2.convexHull(np.vstack(edges)))

    def within(self, window: Window) -> Array:
        """Give its pixels in a window that lies inside its own."""
        left, top = self.window[:2]
        return crop(self.pixels, (window[0] - left, window[1] - top, window[2] - left, window[3] - top))


def place(shape: Shape, frame: Frame, relative: bool) -> Region:
    """Lay a shape on its photo, or raise a `BadFileError` if it covers none of it."""
    scale = frame.size if relative else (1, 1)
    polygons = [points * scale for points in shape.polygons]
    x0, y0, x1, y1 = (value * factor for value, factor in zip(shape.box, scale * 2, strict=True))
    box: Box = x0, y0, x1, y1
    is_outline = bool(polygons or shape.bitmap)
    if shape.bitmap:
        window, pixels = _cut_to_photo(shape.bitmap, frame.size)
        box = window
    elif polygons:
        window = around(bounds(np.concatenate(polygons)), 0, frame.size)
        pixels = np.logical_or.reduce([fill(points, window) for points in polygons])
        if len(polygons) == 1 and not pixels.all() and (corners := _rectangle(polygons[0])) is not None:
            box, is_outline = _box_of_tuber_in(corners), False
    else:
        window = around((round(x0), round(y0), round(x1), round(y1)), 0, frame.size)
        pixels = np.broadcast_to(True, (window[3] - window[1], window[2] - window[0]))
    box = frame.upright_box(box)
    if min(box[2] - box[0], box[3] - box[1]) < 1:
        raise BadFileError(f"at ({box[0]:g}, {box[1]:g}) has no area inside the photo; draw it again or delete it")
    if frame.orientation != 1:
        left, top, right, bottom = map(int, frame.upright_box(window))
        window, pixels = (left, top, right, bottom), frame.upright(pixels)
    return Region(shape.name, box, window, pixels, is_outline and not pixels.all(), shape.group, shape.is_crowd)


def joined(parts: Sequence[Region]) -> Region:
    """Make one region of several. Where some are outlines, the boxes among them add no pixels."""
    if len(parts) == 1:
        return parts[0]
    drawn = [part for part in parts if part.is_outline] or parts
    left, top, right, bottom = map(int, bounds([part.window for part in drawn]))
    box, canvas = bounds([part.box for part in parts]), np.zeros((bottom - top, right - left), bool)
    whole = replace(drawn[0], box=box, window=(left, top, right, bottom), pixels=canvas)
    for part in drawn:
        whole.within(part.window)[part.pixels] = True
    return whole


def shared_area(first: Region, second: Region) -> int:
    left, top = max(first.window[0], second.window[0]), max(first.window[1], second.window[1])
    right, bottom = min(first.window[2], second.window[2]), min(first.window[3], second.window[3])
    if left >= right or top >= bottom:
        return 0
    window = left, top, right, bottom
    return int(np.count_nonzero(first.within(window) & second.within(window)))


def neighbours(first: Sequence[Region], second: Sequence[Region]) -> Iterator[tuple[int, int]]:
    """Give the positions of each pair whose windows overlap."""
    rows, columns, _ = overlapping([region.window for region in first], [region.window for region in second])
    return zip(rows.tolist(), columns.tolist(), strict=True)


def _edges(canvas: Array) -> Sequence[Array]:
    return cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _cut_to_photo(bitmap: Bitmap, size: Size) -> tuple[Window, Array]:
    x, y = bitmap.corner
    inside = crop(bitmap.pixels(), (max(0, -x), max(0, -y), max(0, size[0] - x), max(0, size[1] - y)))
    if not inside.any():
        raise BadFileError("has no area inside the photo; draw it again or delete it")
    left, top, right, bottom = painted = mask_bounds(np.ascontiguousarray(inside))
    x, y = max(x, 0), max(y, 0)
    return (x + left, y + top, x + right, y + bottom), crop(inside, painted).copy()


def _rectangle(points: Array) -> Array | None:
    """Give a polygon's corners if it is a rectangle: its diagonals are equally long, and halve each other."""
    corners = points[:4] if len(points) == 5 and np.allclose(points[0], points[4]) else points
    if len(corners) != 4:
        return None
    first, second = np.linalg.norm(corners[:2] - corners[2:], axis=1)
    apart = np.linalg.norm(corners[::2].mean(0) - corners[1::2].mean(0))
    return corners if max(abs(first - second), apart) <= max(1, _SQUARE * first) else None


def _box_of_tuber_in(corners: Array) -> Box:
    """A tuber does not reach the corners of a turned box, so this is the box of the ellipse inside it."""
    along, across = (corners[1] - corners[0]) / 2, (corners[3] - corners[0]) / 2
    centre, reach = corners.mean(0), np.hypot(along, across)
    return bounds([centre - reach, centre + reach])
