"""Near duplicates: one photo resized, recompressed, flipped or turned.

A short descriptor proposes each photo's nearest neighbours, in time that grows with the number of photos rather
than of pairs. Their thumbnails then have to match everywhere, not on average: photos of different tubers on one
belt are alike on average, but differ where the tuber is.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from tubergrade.core.images import TURNS, Array, Size, set_upright

_NEIGHBOURS = 8
_FREQUENCIES = 6
_RADIUS = 1.5  # between descriptors, in grey levels
_TOLERANCE = 9  # the largest difference anywhere in two smoothed thumbnails, in levels of 255
_RESIZED_TOLERANCE = 18  # resizing blurs a copy; one camera's look-alikes all have one size


def near_duplicates(thumbnails: Sequence[Array], sizes: Sequence[Size]) -> Iterator[tuple[int, int]]:
    """Pairs of positions in `thumbnails` that show the same photo."""
    if len(thumbnails) < 2:
        return
    descriptors = np.array([_descriptor(thumbnail) for thumbnail in thumbnails])
    _, neighbours = KDTree(descriptors).query(descriptors, _NEIGHBOURS + 1, distance_upper_bound=_RADIUS)
    pairs = {
        (min(a, b), max(a, b)) for a, row in enumerate(neighbours.tolist()) for b in row if a != b < len(thumbnails)
    }
    for a, b in sorted(pairs):
        tolerance = _TOLERANCE if sorted(sizes[a]) == sorted(sizes[b]) else _RESIZED_TOLERANCE
        if difference(thumbnails[a], thumbnails[b]) <= tolerance:
            yield a, b


def _descriptor(thumbnail: Array) -> Array:
    """Flips change only the signs of DCT coefficients, and turns swap their axes, so neither changes this."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32)
    magnitudes = np.abs(cv2.dct(grey)[:_FREQUENCIES, :_FREQUENCIES]) / len(grey)
    return ((magnitudes + magnitudes.T) / 2)[np.triu_indices(_FREQUENCIES)][1:]


def difference(first: Array, second: Array) -> float:
    """The largest local difference between two thumbnails, turned to match as well as they can."""
    first, second = (cv2.GaussianBlur(thumbnail, (3, 3), 0) for thumbnail in (first, second))
    return min(cv2.norm(first, set_upright(second, turn), cv2.NORM_INF) for turn in TURNS)
