"""A picture that cut-out things are laid on, with their shadows."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.geometry import Window, crop
from tubergrade.core.images import Array
from tubergrade.datasets.scenes.grounds import ground

_VISIBLE = 0.4  # of a tuber, which is never covered or cut off further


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

    def shown(self, number: int) -> Array:
        """Say which pixels a thing still has."""
        return self.owners == number

    def _clipped(self, thing: Array, x: int, y: int) -> tuple[Window, Array]:
        height, width = self.owners.shape
        x0, x1 = np.clip([x, x + thing.shape[1]], 0, width).tolist()
        y0, y1 = np.clip([y, y + thing.shape[0]], 0, height).tolist()
        return (x0, y0, x1, y1), thing[max(0, y0 - y) :, max(0, x0 - x) :][: y1 - y0, : x1 - x0]


def random_table(side: int, rng: Generator) -> Table:
    darkness = rng.uniform(0.15, 0.75) * (rng.random() < 0.7)
    return Table(ground(rng, side), (darkness, rng.normal(0, 0.08), rng.normal(0, 0.08)))


def turned(thing: Array, degrees: float, stretch: float = 1) -> Array:
    """Stretch an RGBA thing along x, and turn it, on a canvas that holds all of it."""
    height, width = thing.shape[:2]
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * (stretch, 1)
    size = np.ceil(abs(linear) @ (width, height)).astype(int) + 2
    shift = (size - 1) / 2 - linear @ ((width - 1) / 2, (height - 1) / 2)
    rgb = cv2.warpAffine(thing[..., :3], np.c_[linear, shift], size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return np.dstack([rgb, cv2.warpAffine(thing[..., 3], np.c_[linear, shift], size.tolist())])
