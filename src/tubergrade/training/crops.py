"""What a segmenter trains on: one crop for each tuber, framed as the grader will frame it."""

from collections.abc import Sequence

import cv2
import numpy as np

from tubergrade.core.geometry import Window, bounds, crop, fill, mask_bounds, window_around
from tubergrade.core.images import Array, Size, read_mask, read_rgb, resize, resize_mask, set_upright, size_of
from tubergrade.core.samples import SOUND, Sample, Tuber
from tubergrade.datasets.scenes.surroundings import on_another_ground, trimmed
from tubergrade.datasets.scenes.table import turned

MARGIN = 0.06  # of the box, on each side
SURFACE = 255  # in a target: on the tuber, where nobody marked whether it is sound

_BOX_ERROR = 0.03  # of the box, for each side: how far a detector's is off


def tubers_of(samples: Sequence[Sample]) -> list[tuple[Sample, Tuber]]:
    return [(sample, tuber) for sample in samples for tuber in sample.tubers if tuber.outline]


def window_of(tuber: Tuber, size: Size, rng: np.random.Generator | None) -> Window:
    """Frame a tuber. With `rng`, its box is as far off as a detector's might be."""
    box = np.reshape(tuber.box, (2, 2))
    if rng:
        box = box + rng.normal(0, _BOX_ERROR, (2, 2)) * (box[1] - box[0])
    return window_around(bounds(box), MARGIN, size)


def turned_and_framed(tuber: Array, side: int, rng: np.random.Generator, stretch: float = 1) -> Array:
    """Stretch an RGBA tuber, turn it any way, and frame it as the grader would."""
    rim = max(tuber.shape[:2]) // 6 + 1
    tuber = np.pad(turned(tuber, rng.uniform(0, 360), stretch), ((rim, rim), (rim, rim), (0, 0)))
    tuber = trimmed(tuber, rng)
    window = window_of(Tuber(mask_bounds(tuber[..., 3]), ""), size_of(tuber), rng)
    return resize(crop(tuber, window), (side, side))


def make_crop(
    sample: Sample, tuber: Tuber, side: int, rng: np.random.Generator | None, swap_ground: float = 0
) -> tuple[Array, Array]:
    """The crop and its target, in which a neighbour is background. With `rng`, both are varied for training."""
    window = window_of(tuber, sample.size, rng)
    inside = fill(tuber.outline or (), window)
    mask = sample.mask_for(tuber)
    marks = SURFACE if mask is None else crop(read_mask(mask), window).clip(SOUND)
    rgb = resize(crop(read_rgb(sample.image), window), (side, side))
    target = resize_mask(inside * np.uint8(marks), (side, side))
    if rng is None:
        return rgb, target
    # A matte's edge is a guess. On another ground it is the edge.
    if swap_ground and mask is None and rng.random() < swap_ground:
        alone = turned_and_framed(np.dstack([rgb, (target > 0) * np.uint8(255)]), side, rng, rng.lognormal(0, 0.3))
        # The hardest neighbour to tell from a tuber has the same skin.
        rgb, shown = on_another_ground(alone, alone, rng)
        target = shown * np.uint8(SURFACE)
    turn = int(rng.integers(1, 9))
    gains = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.03, 3))
    return cv2.transform(set_upright(rgb, turn), np.diag(gains)), set_upright(target, turn)
