"""A belt of rollers that carries tubers past the camera in two lanes, and turns them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from tubergrade.core.images import Array, Size
from tubergrade.core.parallel import each
from tubergrade.grading.video.source import Recorder
from tubergrade.synthetic.scene import lay, tray
from tubergrade.synthetic.tuber import CLASSES, Body

_ACROSS = 4  # places in the frame at once, in each lane
_FILLED = 0.8  # of the places
_TURNS = 1.5  # while a tuber crosses the frame
_RATE = 30


@dataclass(frozen=True)
class Rider:
    """The truth about one tuber."""

    condition: str
    middle: float  # the frame at which it is halfway
    y: float
    turn: float  # by how much its defect faces away then
    seed: int


class Conveyor:
    def __init__(self, tubers: int, seed: int = 0, size: Size = (640, 480), crossing: int = 32) -> None:
        """Half of the tubers are sound. Each takes `crossing` frames to cross, and starts and ends out of sight."""
        rng = np.random.default_rng(seed)
        self.size, self._crossing, self._ground = size, crossing, tray(rng, size)
        self.riders = []
        for place in np.sort(rng.choice(int(tubers / _FILLED), tubers, replace=False)).tolist():
            condition = str(rng.choice(CLASSES, p=[0.5, *[0.1] * 5]))
            middle = crossing * (0.75 + (place // 2 + rng.uniform(-0.04, 0.04)) / _ACROSS)
            y = size[1] * (0.25 + place % 2 / 2 + rng.uniform(-0.02, 0.02))
            self.riders.append(Rider(condition, middle, y, rng.random(), int(rng.integers(2**31))))
        self.length = int(max(rider.middle for rider in self.riders) + 0.75 * crossing)
        self._body = lru_cache(8 * _ACROSS)(self._make_body)

    def centre(self, rider: Rider, frame: float) -> tuple[float, float]:
        return self.size[0] * (0.5 + (frame - rider.middle) / self._crossing), rider.y

    def frame(self, number: int) -> Array:
        width = self.size[0]
        # Wider than the picture, so that a tuber can be laid down whole as it comes and goes.
        canvas = np.pad(np.roll(self._ground, number * width // self._crossing, 1), ((0, 0), (width // 2,) * 2, (0, 0)))
        for rider in self.riders:
            if abs(way := (number - rider.middle) / self._crossing) < 0.5 + 0.6 / _ACROSS:
                sprite, (x, y) = self._body(rider).sprite(rider.turn + _TURNS * way), self.centre(rider, number)
                side = len(sprite.mask)
                left, top = round(x + width // 2 - side / 2), int(np.clip(y - side / 2, 0, self.size[1] - side))
                lay(sprite, canvas[top : top + side, left : left + side])
        return canvas[:, width // 2 : width // 2 + width].clip(0, 255).astype(np.uint8)

    def frames(self) -> Iterator[Array]:
        return each(self.frame, range(self.length), "render")

    def write(self, path: Path) -> None:
        with closing(Recorder(path, _RATE)) as recorder:
            for rgb in self.frames():
                recorder.add(rgb)

    def _make_body(self, rider: Rider) -> Body:
        rng = np.random.default_rng(rider.seed)
        return Body(rng, rider.condition, self.size[1] * rng.uniform(0.28, 0.36), rng.normal(np.pi / 2, 0.15))
