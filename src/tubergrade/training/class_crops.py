"""What a classifier trains on: a tuber's crop, mostly turned, on another ground and among other tubers."""

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.geometry import crop
from tubergrade.core.images import Array, read_rgb, resize, set_upright, shrink
from tubergrade.core.samples import Sample
from tubergrade.datasets.scenes.cutouts import cutout
from tubergrade.datasets.scenes.surroundings import on_another_ground
from tubergrade.models.detection.settings import ClassifierRecipe
from tubergrade.training.crops import turned_and_framed, window_of

_SOFTENED = 0.3  # the share of crops that lose detail, as those of small tubers do


def plain_crop(close: Sample, side: int, rng: Generator | None = None) -> Array:
    """Frame a close-up as the grader will. With `rng`, its box is a little off."""
    window = window_of(close.tubers[0], close.size, rng)
    return resize(crop(read_rgb(close.image), window), (side, side))


def varied_crop(close: Sample, neighbour: Sample, recipe: ClassifierRecipe, rng: Generator) -> Array:
    """The same, varied in all that says nothing of its class. The neighbour may be of any class."""
    side = recipe.image_size
    if close.tubers[0].outline and rng.random() < recipe.swap_ground:
        beside = neighbour if neighbour.tubers[0].outline else close
        rgb, _ = on_another_ground(_alone(close, side, rng), _alone(beside, side, rng), rng)
    else:
        rgb = plain_crop(close, side, rng)
    if rng.random() < _SOFTENED:
        rgb = resize(resize(rgb, (int(rng.integers(40, 100)),) * 2), (side, side))
    gains = np.exp(rng.normal(-0.08, 0.18) + rng.normal(0, 0.04, 3))
    return cv2.transform(set_upright(rgb, int(rng.integers(1, 9))), np.diag(gains))


def _alone(close: Sample, side: int, rng: Generator) -> Array:
    tuber = cutout(read_rgb(close.image), close.tubers[0])
    return turned_and_framed(shrink(tuber, 3 * side // 2), side, rng)
