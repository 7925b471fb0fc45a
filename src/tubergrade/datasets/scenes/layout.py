"""Lay cut-out tubers on a random ground: few and large or many and small, apart, touching or heaped."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.geometry import Window, mask_bounds
from tubergrade.core.images import Array, fit
from tubergrade.datasets.scenes.grounds import clouds, clutter
from tubergrade.datasets.scenes.table import Table, random_table, turned

_LENGTHS = (24, 200)  # pixels
# A few scenes have tubers that are too small to find well. They teach the finder not to box several together.
_TINY_LENGTHS, _TINY_SCENES = (10, 24), 0.1
_MOST_TUBERS = 100
# Labellers often box a whole heap. These scenes outvote them.
_HEAPS, _HEAPED_LENGTHS, _HEAPED_TUBERS = 0.25, (50, 140), (4, 22)
_SEEN = 0.25  # of a tuber: with less showing, it gets no box
_TRIES = 8  # to find a free place
# Of red, green and blue: russet, white, yellow, red, purple and dusty skins.
_SKINS = ((150, 110, 70), (215, 190, 140), (205, 170, 90), (165, 70, 65), (75, 45, 65), (120, 105, 90))


@dataclass(frozen=True)
class _Plan:
    """How one scene's tubers lie."""

    count: int
    length: float  # the usual one, in pixels
    variety: float  # the deviation of the lengths' logarithm
    most_covered: float
    places: Iterator[Array]  # centres to try


def compose(cutouts: Sequence[Array], side: int, rng: Generator) -> tuple[Array, list[Window]]:
    """Make one scene, and give the box of each tuber's visible part.

    Args:
        cutouts: Tubers, as RGBA.
        side: The scene's, in pixels.
        rng: Decides all of it.
    """
    table = random_table(side, rng)
    plan = _heap(side, rng) if rng.random() < _HEAPS else _spread(side, rng)
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        length = int(np.clip(plan.length * rng.uniform(0.4, 2), 10, side))
        thing = clutter(rng, length)
        degrees = float(rng.choice([0, 90, rng.uniform(0, 360)]))
        _place(table, turned(thing, degrees), _anywhere(side, rng), 0)

    skin = np.array(rng.choice(_SKINS), np.float32) if rng.random() < 0.6 else None
    numbers = []
    for length in np.sort(plan.length * np.exp(rng.normal(0, plan.variety, plan.count)).clip(0.3, 3))[::-1]:
        tuber = _varied(cutouts[int(rng.integers(len(cutouts)))], int(np.clip(length, 6, side)), skin, rng)
        if number := _place(table, tuber, plan.places, plan.most_covered):
            numbers.append(number)
    seen = [number for number in numbers if table.shown(number).sum() >= _SEEN * table.areas[number - 1]]
    boxes = [mask_bounds(table.shown(number)) for number in seen]
    return _photographed(table.pixels, rng), [box for box in boxes if min(box[2] - box[0], box[3] - box[1]) >= 3]


def _spread(side: int, rng: Generator) -> _Plan:
    lengths = _TINY_LENGTHS if rng.random() < _TINY_SCENES else _LENGTHS
    length = np.exp(rng.uniform(*np.log(lengths)))
    room = 1.8 * (side / length) ** 2
    count = min(_MOST_TUBERS, round(1 + room * rng.random() ** 1.5)) * (rng.random() > 0.06)
    variety, most_covered = rng.choice([0.08, 0.2, 0.45]), rng.choice([0, 0, 0.03, 0.12, 0.3])
    return _Plan(count, length, float(variety), float(most_covered), _anywhere(side, rng))


def _heap(side: int, rng: Generator) -> _Plan:
    length, count = np.exp(rng.uniform(*np.log(_HEAPED_LENGTHS))), int(rng.integers(*_HEAPED_TUBERS))
    centre, spread = side * rng.uniform(0.4, 0.6, 2), 0.24 * length * np.sqrt(count)
    places = (rng.normal(centre, spread) for _ in itertools.count())
    return _Plan(count, length, variety=0.15, most_covered=rng.uniform(0.2, 0.5), places=places)


def _anywhere(side: int, rng: Generator) -> Iterator[Array]:
    while True:
        yield rng.uniform(0, side, 2)


def _place(table: Table, thing: Array, places: Iterator[Array], most_covered: float) -> int | None:
    for centre in itertools.islice(places, _TRIES):
        x, y = (centre - np.divide(thing.shape[1::-1], 2)).astype(int).tolist()
        if table.covered(thing, x, y) <= most_covered:
            return table.lay(thing, x, y)
    return None


def _varied(cutout: Array, length: int, skin: Array | None, rng: Generator) -> Array:
    """The finder gives no class, so a tuber may take any variety's colour and shape."""
    small = fit(cutout, length)
    rgb = small[..., :3].astype(np.float32)
    if skin is not None:
        mean = np.float32(cv2.mean(rgb, small[..., 3])[:3]) + 1
        rgb *= (skin / mean) ** rng.uniform(0.7, 1)
    rgb *= np.exp(rng.normal(0, 0.12))
    coloured = np.dstack([rgb.clip(0, 255).astype(np.uint8), small[..., 3]])
    return turned(coloured, rng.uniform(0, 360), np.exp(rng.normal(0, 0.22)))


def _photographed(pixels: Array, rng: Generator) -> Array:
    """Uneven light, a lens and a sensor, which also hide the cut-outs' seams."""
    side = len(pixels)
    pixels = pixels * np.exp(clouds(rng, side, 3) * rng.uniform(0, 0.22))[..., None]
    pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.2, 0.9))
    pixels += rng.standard_normal(pixels.shape, np.float32) * rng.uniform(0, 4)
    return pixels.clip(0, 255).astype(np.uint8)
