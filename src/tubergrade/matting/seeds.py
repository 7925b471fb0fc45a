"""Seeds, as trimaps: 1 for tuber, 0 for background, 0.5 where the solver decides."""

from pathlib import Path

import numpy as np

from tubergrade.core.geometry import Box, Window, crop, distance_from_centre
from tubergrade.core.images import Array, BadImageError, Size, opened

UNKNOWN = 0.5
_CORE = 0.5  # of the box's ellipse; this much is inside even a long tuber that lies diagonally
_SLACK = 0.02  # people draw boxes a little too tight
_CORNERS = 1.3  # where the background starts, in a box that leaves no room around it


def from_box(box: Box, window: Window) -> Array:
    """Seeds for a window around the box: its middle is tuber, and what lies outside it is background."""
    x0, y0, x1, y1 = box
    distance = distance_from_centre(box, window)
    xs, ys = np.arange(window[0], window[2]) + 0.5, np.arange(window[1], window[3]) + 0.5
    outside_x = abs(2 * xs - x0 - x1) > (x1 - x0) * (1 + 2 * _SLACK)
    outside_y = abs(2 * ys - y0 - y1) > (y1 - y0) * (1 + 2 * _SLACK)
    outside = outside_x[None] | outside_y[:, None]
    trimap = np.full(distance.shape, UNKNOWN, np.float32)
    trimap[outside if outside.any() else distance > _CORNERS] = 0
    trimap[distance <= max(_CORE, distance.min())] = 1
    return trimap


def with_scribbles(trimap: Array, scribbles: Array, window: Window) -> Array:
    """Strokes overrule a box's guesses, but for tuber strokes outside it: those belong to a neighbour."""
    strokes = crop(scribbles, window)
    return np.where((strokes != UNKNOWN) & (trimap != 0), strokes, trimap)


def read_seeds(path: Path, size: Size) -> Array:
    """A scribble or trimap file: white is tuber, black is background, any other colour or transparency is unknown."""
    with opened(path) as image:
        if image.size != size:
            raise BadImageError(
                path, f"is {image.width}x{image.height}, its photo {size[0]}x{size[1]}; draw it at that size"
            )
        rgba = np.asarray(image.convert("RGBA"))
    opaque = rgba[..., 3] > 127
    trimap = np.full(opaque.shape, UNKNOWN, np.float32)
    trimap[opaque & (rgba[..., :3].min(-1) >= 250)] = 1
    trimap[opaque & (rgba[..., :3].max(-1) <= 5)] = 0
    return trimap
