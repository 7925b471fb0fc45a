"""The second paper's four rivals of matting. Each takes a crop and matting's own seeds, and marks the tuber."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from tubergrade.core.images import Array

Method = Callable[..., Array]


def sobel(rgb: Array, seeds: Array, blur: float, level: float, gap: int, trim: int) -> Array:
    _, _, strength = _gradient(rgb, blur)
    return _enclosed(strength > level * _otsu(strength), seeds, gap, trim)


def canny(rgb: Array, seeds: Array, blur: float, level: float, gap: int, trim: int) -> Array:
    across, down, strength = _gradient(rgb, blur)
    high = level * _otsu(strength)
    return _enclosed(cv2.Canny(across, down, high / 2, high, L2gradient=True) > 0, seeds, gap, trim)


def _gradient(rgb: Array, blur: float) -> tuple[Array, Array, Array]:
    """Along both axes for each colour, and the strongest colour's strength."""
    smooth = cv2.GaussianBlur(rgb, (0, 0), blur)
    across, down = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    return across, down, np.hypot(across, down).max(2)


def _otsu(strength: Array) -> float:
    """A threshold of each crop's own, so that the light does not matter."""
    return max(1, cv2.threshold(strength.astype(np.uint16), 0, 1, cv2.THRESH_OTSU)[0])


def _enclosed(edges: Array, seeds: Array, gap: int, trim: int) -> Array:
    """What the edges close off once their gaps are bridged or, with no `gap`, their hull; less half an edge's width."""
    marks = ((edges & (seeds > 0)) | (seeds == 1)).view(np.uint8)
    if gap:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (gap, gap))
        filled = cv2.erode(binary_fill_holes(cv2.dilate(marks, disc)).view(np.uint8), disc)
        marks = cv2.morphologyEx(filled, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    else:
        cv2.fillConvexPoly(marks, cv2.convexHull(cv2.findNonZero(marks)), 1)
    return cv2.erode(marks, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * trim + 1,) * 2))


def k_means(rgb: Array, seeds: Array, clusters: int, lightness: float) -> Array:
    """A cluster of colours is tuber if it fills more of the box's middle than of what lies outside the box."""
    colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).reshape(-1, 3) * np.array([lightness, 1, 1], np.float32)
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 20, 0.5)
    labels = cv2.kmeans(colours, clusters, None, stop, 1, cv2.KMEANS_PP_CENTERS)[1].reshape(seeds.shape)
    outside, inside = (
        np.bincount(seeded := labels[seeds == side], minlength=clusters) / max(len(seeded), 1) for side in (0, 1)
    )
    return ((inside >= outside)[labels] & (seeds > 0)) | (seeds == 1)


def grabcut(rgb: Array, seeds: Array, rounds: int) -> Array:
    marks = np.select([seeds == 0, seeds == 1], [cv2.GC_BGD, cv2.GC_FGD], cv2.GC_PR_FGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(rgb, marks, None, None, None, rounds, cv2.GC_INIT_WITH_MASK)
    return np.isin(marks, (cv2.GC_FGD, cv2.GC_PR_FGD))


def _grid(**values: tuple[float, ...]) -> list[dict[str, float]]:
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


# Each with the settings that validation chooses among.
_EDGES = _grid(blur=(0.7, 1.5), level=(0.5, 1, 1.5, 2), gap=(0, 5, 9, 15), trim=(0, 1, 2))
RIVALS: dict[str, tuple[Method, list[dict[str, float]]]] = {
    "Sobel": (sobel, _EDGES),
    "Canny": (canny, _EDGES),
    "k-means": (k_means, _grid(clusters=(2, 3, 5, 8), lightness=(0.3, 1))),
    "GrabCut": (grabcut, _grid(rounds=(1, 3, 5, 8))),
}
