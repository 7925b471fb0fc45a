"""Lay cut-out tubers on a random ground: few and large or many and small, apart, touching or heaped."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.geometry import Window, crop, mask_bounds
from tubergrade.core.images import Array, fit
from tubergrade.datasets.scenes.grounds import clouds, clutter, ground

_LENGTHS = (24, 200)  # pixels
# A few scenes have tubers that are too small to find well. They teach the finder not to box several together.
_TINY_LENGTHS, _TINY_SCENES = (10, 24), 0.1
_MOST_TUBERS = 100
_TRIES = 8  # to find a free place
_VISIBLE = 0.4  # of a tuber, which is never covered or cut off further
# Of red, green and blue: russet, white, yellow, red, purple and dusty skins.
_SKINS = ((150, 110, 70), (215, 190, 140), (205, 170, 90), (165, 70, 65), (75, 45, 65), (120, 105, 90))


@dataclass
class Table:
    """A square picture that things are laid on, one over another."""

    pixels: Array  # float RGB
    shadow: tuple[float, float, float] = (0, 0, 0)  # its darkness, and its x and y as shares of a thing's length
    areas: list[int] = field(default_factory=list)  # of each thing, had it been all in view
    owners: Array = field(init=False)  # of each pixel: a thing's number from 1, or 0

    def __post_init__(self) -> None:
        self.owners = np.zeros(self.pixels.shape[:2], np.int32)

    def covered(self, thing: Array, x: int, y: int) -> float:
        """Give the largest share that a thing at this corner would cover of another, or others of it."""
        window, part = self._clipped(thing, x, y)
        inside = part[..., 3] > 127
        if inside.sum() < _VISIBLE * np.count_nonzero(thing[..., 3] > 127) or not inside.any():
            return 1
        under = np.bincount(crop(self.owners, window)[inside], minlength=len(self.areas) + 1)[1:]
        return float(max(under.sum() / inside.sum(), (under / self.areas).max(initial=0)))

    def lay(self, thing: Array, x: int, y: int) -> int:
        """Put an RGBA thing's top left corner here, and return its number."""
        darkness, *direction = self.shadow
        length = max(thing.shape[:2])
        if darkness:
            rim = length // 6 + 1
            spread = cv2.blur(np.pad(thing[..., 3], rim), (rim, rim))
            window, part = self._clipped(
                spread, x - rim + round(direction[0] * length), y - rim + round(direction[1] * length)
            )
            crop(self.pixels, window)[:] *= 1 - part[..., None] * np.float32(darkness / 255)
        window, part = self._clipped(thing, x, y)
        below = crop(self.pixels, window)
        below += (part[..., :3] - below) * (part[..., 3:] / np.float32(255))
        self.areas.append(max(1, int(np.count_nonzero(thing[..., 3] > 127))))
        crop(self.owners, window)[part[..., 3] > 127] = len(self.areas)
        return len(self.areas)

    def _clipped(self, thing: Array, x: int, y: int) -> tuple[Window, Array]:
        height, width = self.owners.shape
        x0, x1 = np.clip([x, x + thing.shape[1]], 0, width).tolist()
        y0, y1 = np.clip([y, y + thing.shape[0]], 0, height).tolist()
        return (x0, y0, x1, y1), thing[max(0, y0 - y) :, max(0, x0 - x) :][: y1 - y0, : x1 - x0]


def compose(cutouts: Sequence[Array], side: int, rng: Generator) -> tuple[Array, list[Window]]:
    """Make one scene, and give the box of each tuber's visible part.

    Args:
        cutouts: Tubers, as RGBA.
        side: The scene's, in pixels.
        rng: Decides all of it.
    """
    table = _random_table(side, rng)
    lengths = _TINY_LENGTHS if rng.random() < _TINY_SCENES else _LENGTHS
    usual = np.exp(rng.uniform(*np.log(lengths)))
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        length = int(np.clip(usual * rng.uniform(0.4, 2), 10, side))
        thing = clutter(rng, length)
        degrees = float(rng.choice([0, 90, rng.uniform(0, 360)]))
        _place(table, turned(thing, degrees), 0, rng)

    room = 1.8 * (side / usual) ** 2
    count = min(_MOST_TUBERS, round(1 + room * rng.random() ** 1.5)) * (rng.random() > 0.06)
    variety = rng.choice([0.08, 0.2, 0.45])
    most_covered = float(rng.choice([0, 0, 0.03, 0.12, 0.3]))
    skin = np.array(rng.choice(_SKINS), np.float32) if rng.random() < 0.6 else None
    numbers = []
    for length in np.sort(usual * np.exp(rng.normal(0, variety, count)).clip(0.3, 3))[::-1]:
        tuber = _varied(cutouts[int(rng.integers(len(cutouts)))], int(np.clip(length, 6, side)), skin, rng)
        if number := _place(table, tuber, most_covered, rng):
            numbers.append(number)
    boxes = [mask_bounds(table.owners == number) for number in numbers]
    return _photographed(table.pixels, rng), [box for box in boxes if min(box[2] - box[0], box[3] - box[1]) >= 3]


def on_another_ground(thing: Array, rng: Generator) -> Array:
    """Fill in a random ground, and perhaps a shadow, around a thing on a square of RGBA."""
    table = _random_table(len(thing), rng)
    table.lay(thing, 0, 0)
    return table.pixels.clip(0, 255).astype(np.uint8)


def turned(thing: Array, degrees: float, stretch: float = 1) -> Array:
    """Stretch an RGBA thing along x, and turn it, on a canvas that holds all of it."""
    height, width = thing.shape[:2]
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * (stretch, 1)
    size = np.ceil(abs(linear) @ (width, height)).astype(int) + 2
    shift = (size - 1) / 2 - linear @ ((width - 1) / 2, (height - 1) / 2)
    rgb = cv2.warpAffine(thing[..., :3], np.c_[linear, shift], size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return np.dstack([rgb, cv2.warpAffine(thing[..., 3], np.c_[linear, shift], size.tolist())])


def _random_table(side: int, rng: Generator) -> Table:
    darkness = rng.uniform(0.15, 0.75) * (rng.random() < 0.7)
    return Table(ground(rng, side), (darkness, rng.normal(0, 0.08), rng.normal(0, 0.08)))


def _place(table: Table, thing: Array, most_covered: float, rng: Generator) -> int | None:
    side = len(table.pixels)
    for _ in range(_TRIES):
        x, y = (rng.integers(0, side, 2) - np.array(thing.shape[1::-1]) // 2).tolist()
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
