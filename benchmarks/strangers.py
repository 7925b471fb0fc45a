"""Rendered things that lie among potatoes and are none: oranges, apples, stones and clods."""

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.images import Array
from tubergrade.datasets.scenes.grounds import clouds

_SIDE = 400
# Its colour, how uneven its outline is, how rough its surface is, and how it shines.
KINDS = {
    "orange": ((240, 135, 20), 0.005, 0.04, 0.35),
    "apple": ((130, 185, 55), 0.015, 0.01, 0.5),
    "stone": ((135, 133, 130), 0.07, 0.1, 0.05),
    "clod": ((100, 75, 52), 0.1, 0.28, 0),
}


def stranger(kind: str, rng: Generator) -> Array:
    """Render one, as RGBA."""
    colour, unevenness, roughness, gloss = KINDS[kind]
    ys, xs = np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j]
    lumps = clouds(rng, _SIDE, 4) + 0.35 * clouds(rng, _SIDE, 18)
    radius = np.hypot(xs, ys * (1 + 3 * unevenness)) / (0.8 * (1 + unevenness * lumps))
    height = np.sqrt((1 - radius**2).clip(0))
    grain = sum(clouds(rng, _SIDE, cells) for cells in (14, 45, 130)) / 1.7
    shade = (0.5 + 0.55 * height - 0.12 * (xs + ys)) * (1 + roughness * grain)
    shine = 255 * gloss * np.exp(-((xs + 0.25) ** 2 + (ys + 0.25) ** 2) / 0.03)
    rgb = shade[..., None] * np.multiply(colour, np.exp(rng.normal(0, 0.06, 3))) + shine[..., None]
    alpha = cv2.blur((radius < 1) * np.uint8(255), (3, 3))
    return np.dstack([rgb.clip(0, 255).astype(np.uint8), alpha])
