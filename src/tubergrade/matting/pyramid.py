"""Matting from coarse to fine: everything is solved on a small copy, and only the edge at each larger one."""

from collections.abc import Callable

import cv2
import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import Box, Outline, Window, crop, rescale, trace, window_around
from tubergrade.core.images import Array, resize, scaled, size_of
from tubergrade.matting import seeds, solver

_MARGIN = 0.1  # of a box, on each side
_EXACT = 16_000  # a trimap with no more unknown pixels than this is solved in one go
_COARSEST = 3_000  # unknown pixels at the level where the pyramid stops
_EARLY = 60_000  # unknown pixels, up to which a level also solves again where the last one was unsure
_UNSURE = (0.03, 0.7)
_BAND = np.ones((5, 5), np.uint8)  # how far a finer level may move the edge


def matte(rgb: Array, box: Box | None = None, *, scribbles: Array | None = None, trimap: Array | None = None) -> Array:
    """The alpha (H, W) of one tuber in a uint8 RGB image (H, W, 3), from 0 for background to 1.

    Seed it with its box, with `scribbles` or a `trimap` (H, W: 1 for tuber, 0 for background, anything between
    for unknown), or with a box and scribbles that correct it.
    """
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or min(rgb.shape[:2]) < 3:
        raise TubergradeError(f"matting needs uint8 RGB of at least 3x3 pixels, not {rgb.dtype} {rgb.shape}")
    strokes = trimap if trimap is not None else scribbles
    if strokes is not None:
        strokes = _checked(strokes, rgb)
    if box is not None:
        window, part = _matte_box(rgb, box, strokes)
        alpha = np.zeros(rgb.shape[:2], np.float32)
        crop(alpha, window)[:] = part
        return alpha
    if strokes is None or not ((strokes == 0).any() and (strokes == 1).any()):
        raise TubergradeError("matting needs a box, or seeds with both white (tuber) and black (background) in them")
    if np.count_nonzero(strokes == seeds.UNKNOWN) <= _EXACT:
        return solver.solve(rgb, strokes, strokes == seeds.UNKNOWN, tolerance=1e-8)
    return _coarse_to_fine(rgb, strokes)


def outline_of(
    rgb: Array, box: Box, side: int, scribbles: Array | None = None, solve: Callable[..., Array] = matte
) -> Outline | None:
    """The outline of the tuber in a box, matted on a copy of its surroundings at most `side` pixels long."""
    if min(box[2] - box[0], box[3] - box[1]) < 3:
        raise TubergradeError("its box is under 3 pixels across, too small to matte; draw it again or delete it")
    window = window_around(box, _MARGIN, size_of(rgb))
    part = crop(rgb, window)
    size = scaled(size_of(part), min(1, side / max(size_of(part))))
    x_scale, y_scale = size[0] / part.shape[1], size[1] / part.shape[0]
    x0, y0, x1, y1 = rescale(box, (x_scale, y_scale), (-window[0] * x_scale, -window[1] * y_scale))
    strokes = None if scribbles is None else _shrink_seeds(crop(scribbles, window), size)
    alpha = solve(resize(part, size), (x0, y0, x1, y1), scribbles=strokes)
    return trace(cv2.resize(alpha, size_of(part)) > 0.5, window[:2])


def _checked(strokes: Array, rgb: Array) -> Array:
    if strokes.shape != rgb.shape[:2]:
        raise TubergradeError(f"the seeds are {strokes.shape}, the image {rgb.shape[:2]}; draw them at its size")
    white = 255 if strokes.max() > 1 else 1
    return np.where((strokes == 0) | (strokes == white), strokes / white, seeds.UNKNOWN).astype(np.float32)


def _matte_box(rgb: Array, box: Box, scribbles: Array | None) -> tuple[Window, Array]:
    width, height = size_of(rgb)
    clipped = max(box[0], 0), max(box[1], 0), min(box[2], width), min(box[3], height)
    if not (clipped[2] - clipped[0] >= 3 and clipped[3] - clipped[1] >= 3):
        raise TubergradeError(f"the box {box} (x0, y0, x1, y1) covers under 3x3 pixels of the {width}x{height} image")
    window = window_around(clipped, _MARGIN, (width, height))
    trimap = seeds.from_box(clipped, window)
    if scribbles is not None:
        trimap = seeds.with_scribbles(trimap, scribbles, window)
    return window, _coarse_to_fine(crop(rgb, window), trimap)


def _coarse_to_fine(rgb: Array, trimap: Array) -> Array:
    unknown = trimap == seeds.UNKNOWN
    if np.count_nonzero(unknown) <= _COARSEST or min(trimap.shape) < 16:
        return solver.solve(rgb, trimap, unknown, tolerance=1e-5)
    half = scaled(size_of(rgb), 0.5)
    guess = cv2.resize(_coarse_to_fine(cv2.resize(rgb, half), _shrink_seeds(trimap, half)), size_of(rgb))
    np.copyto(guess, trimap, where=~unknown)
    inside = guess > 0.5
    band = cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_GRADIENT, _BAND).view(bool)
    # On a small copy a tuber's shaded side looks half transparent, so it stays open until its edge is sharp.
    if early := np.count_nonzero(unknown) < _EARLY:
        band |= cv2.dilate(cv2.inRange(guess, *_UNSURE), np.ones((3, 3), np.uint8)) > 0
    band &= unknown
    return solver.solve(rgb, np.where(band, guess, inside), band, tolerance=1e-4 if early else 1e-3)


def _shrink_seeds(trimap: Array, size: tuple[int, int]) -> Array:
    """A pixel takes the side of any seed that it covers, so that thin strokes survive."""
    votes = cv2.resize(trimap - seeds.UNKNOWN, size, interpolation=cv2.INTER_AREA)
    return np.sign(votes) / 2 + seeds.UNKNOWN
