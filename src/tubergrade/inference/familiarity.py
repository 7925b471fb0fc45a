"""Whether a tuber is enough like those that the model was checked on for its answer to be trusted."""

import cv2
from pydantic import BaseModel

from tubergrade.core.geometry import Box, box_crop
from tubergrade.core.images import Array

BLURRED = "it is too blurred or too small to judge"
STRANGE = "it is unlike the tubers that the model learned from"
_SIDE, _MARGIN = 128, 0.06
_SOFTENING = 3  # pixels


class Familiarity(BaseModel, frozen=True, defer_build=True):
    """The limits, as they were found on the validation tubers. None leaves one unchecked."""

    min_sharpness: float | None = None
    max_strangeness: float | None = None

    def doubt(self, sharpness: float, strangeness: float) -> str | None:
        if self.min_sharpness is not None and sharpness < self.min_sharpness:
            return BLURRED
        if self.max_strangeness is not None and strangeness > self.max_strangeness:
            return STRANGE
        return None


def sharpness_of(rgb: Array, box: Box) -> float:
    """Measure by how much a blur flattens a tuber's steepest edges: 0 if they are flat already, whatever the light."""
    grey = cv2.cvtColor(box_crop(rgb, box, _MARGIN, _SIDE)[0], cv2.COLOR_RGB2GRAY).astype("float32")
    softened = cv2.GaussianBlur(grey, (0, 0), _SOFTENING)
    return _steepness(grey) / max(_steepness(softened), 1) - 1


def _steepness(grey: Array) -> float:
    """The fourth-power mean of the gradient, in which edges outweigh noise."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    squared = across * across + down * down
    return float((squared * squared).mean() ** 0.25)
