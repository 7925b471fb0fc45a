"""Whether a picture had light enough to show a tuber."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubergrade.core.images import Array

DARK = 24  # of 255
_SAMPLED = 128  # pixels along the longer side


@dataclass(frozen=True)
class Light:
    """The brightness of a picture's dark parts and of its bright parts, leaving out specks and captions."""

    shadows: int
    highlights: int

    @classmethod
    def of(cls, rgb: Array) -> Light:
        grey = cv2.blur(sampled_grey(rgb), (3, 3))
        levels = np.sort(grey, axis=None, kind="stable")
        return cls(int(levels[len(levels) // 10]), int(levels[len(levels) * 99 // 100]))

    @property
    def is_dark(self) -> bool:
        return self.highlights < DARK


def sampled_grey(rgb: Array) -> Array:
    """Pick a coarse grid of pixels. They are not averaged, so they keep the camera's noise."""
    step = max(1, max(rgb.shape) // _SAMPLED)
    return cv2.cvtColor(np.ascontiguousarray(rgb[::step, ::step]), cv2.COLOR_RGB2GRAY)
