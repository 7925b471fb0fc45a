"""Move an outline onto the edge in the photo. A network draws it from a small crop, and is a per cent or so off."""

import cv2
import numpy as np

from tubergrade.core.images import Array

_POINTS = 160  # around the outline
_REACH = 0.035  # of the crop's longer side, inwards and outwards
_OFFSETS = np.linspace(-1, 1, 31)  # of the reach
_NEARNESS = np.exp(-0.5 * (_OFFSETS / 0.6) ** 2)  # of two edges, such as a shadow's, the nearer one is likelier
_NOISE = 16  # as a squared step of colour; where no edge is stronger, the outline stays
_DECISIVENESS = 3


def snapped(rgb: Array, contour: Array) -> Array:
    """Move each point of a contour, across it, to where the colour changes most.

    Args:
        rgb: A crop around one tuber.
        contour: Its outline in that crop, as OpenCV gives it.
    """
    points = _smoothed(_evenly_spaced(contour.reshape(-1, 2)))
    along = np.roll(points, -2, 0) - np.roll(points, 2, 0)
    outwards = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-6)
    outwards *= np.sign(cv2.contourArea(contour, oriented=True))
    reach = max(2, _REACH * max(rgb.shape[:2]))
    places = (points[:, None] + outwards[:, None] * reach * _OFFSETS[:, None]).astype(np.float32)
    profiles = cv2.remap(rgb, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    profiles = cv2.GaussianBlur(profiles.astype(np.float32), (0, 0), 1.1)
    steps = np.square(cv2.Sobel(profiles, cv2.CV_32F, 1, 0, ksize=1)).sum(2)
    weights = ((steps + _NOISE) * _NEARNESS) ** _DECISIVENESS
    moves = _smoothed((weights @ _OFFSETS / weights.sum(1))[:, None])
    # A contour runs through the border pixels' centres, which lie half a pixel inside the edge.
    on_edge = points + outwards * (reach * moves - 0.5)
    return on_edge.round().clip(0, np.subtract(rgb.shape[1::-1], 1)).astype(np.int32)[:, None]


def _evenly_spaced(corners: Array) -> Array:
    closed = np.vstack([corners, corners[:1]])
    distances = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, distances[-1], _POINTS, endpoint=False)
    return np.column_stack([np.interp(wanted, distances, values) for values in closed.T])


def _smoothed(ring: Array) -> Array:
    """Blur rows of values whose last is next to their first."""
    padded = np.vstack([ring[-3:], ring, ring[:3]])
    return cv2.GaussianBlur(padded, (1, 7), 0.7)[3:-3]
