"""Other surroundings for one tuber's crop, so that a network learns to look at the tuber alone."""

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.images import Array
from tubergrade.datasets.scenes.table import Table, random_table

_NEIGHBOUR_DISTANCES = (0.65, 1)  # between centres, in sides of a crop
_MATTE_RIM = 0.04  # of a tuber's radius: a matte takes in this much of its old ground
_ROUNDED = 0.75  # of the mattes


def on_another_ground(tuber: Array, neighbour: Array, rng: Generator) -> tuple[Array, Array]:
    """Put a tuber on a random ground, perhaps with a shadow, and with copies of a neighbour under it or over it.

    Args:
        tuber: A square of RGBA, framed as the grader frames it.
        neighbour: Another such square.
        rng: Decides all of it.

    Returns:
        The picture, and which of its pixels show the tuber.
    """
    table = random_table(len(tuber), rng)
    for _ in range(rng.choice([0, 0, 0, 1, 2, 3])):
        _lay_beside(table, neighbour, rng)
    number = table.lay(tuber, 0, 0)
    if rng.random() < 0.2:
        _lay_beside(table, neighbour, rng)
    return table.pixels.clip(0, 255).astype(np.uint8), table.shown(number)


def trimmed(tuber: Array, rng: Generator) -> Array:
    """Cut the rim off an RGBA tuber, and mostly its corners. A ragged matte tells of a heap, and so of the photo."""
    inside = tuber[..., 3] > 127
    depth = _distances(inside)
    radius = depth.max() * rng.uniform(0.3, 0.85) * (rng.random() < _ROUNDED)
    # What discs of that radius can cover without leaving the matte.
    reached = _distances(depth < radius) <= radius
    kept = _distances(inside & reached) > _MATTE_RIM * depth.max() + 0.5
    return np.dstack([tuber[..., :3], cv2.GaussianBlur(kept * np.uint8(255), (0, 0), 0.6)])


def _distances(region: Array) -> Array:
    """From each pixel to the nearest one outside the region."""
    return cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def _lay_beside(table: Table, neighbour: Array, rng: Generator) -> None:
    angle, distance = rng.uniform(0, 2 * np.pi), len(neighbour) * rng.uniform(*_NEIGHBOUR_DISTANCES)
    neighbour = np.rot90(neighbour, int(rng.integers(4)))
    table.lay(neighbour, round(distance * np.cos(angle)), round(distance * np.sin(angle)))
