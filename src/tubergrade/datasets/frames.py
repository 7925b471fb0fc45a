"""Which way up a photo was when it was labelled. LabelImg ignores EXIF rotation up to 1.8.3, and applies it since."""

from dataclasses import dataclass

import numpy as np

from tubergrade.core.geometry import Box, bounds
from tubergrade.core.images import TURNS, Array, Size, set_upright
from tubergrade.datasets.ingest import File
from tubergrade.datasets.problems import BadFileError


@dataclass(frozen=True)
class Frame:
    """The picture that the labelling tool showed."""

    size: Size
    orientation: int  # what sets it upright
    guessed: bool

    def upright_box(self, box: Box, relative: bool) -> Box:
        """Clipped to the photo, and rounded past the noise of relative coordinates."""
        swap, mirror_x, mirror_y = TURNS[self.orientation]
        corners, size = (np.reshape(box, (2, 2)) * (self.size if relative else 1)).clip(0, self.size), self.size
        if swap:
            corners, size = corners[:, ::-1], size[::-1]
        return bounds(np.where([mirror_x, mirror_y], size - corners, corners).round(2))

    def upright(self, pixels: Array) -> Array:
        return set_upright(pixels, self.orientation)


def frame_of(photo: File, declared: Size | None, drawn_on: str) -> Frame:
    """The declared size decides where it can; elsewhere the batch's `drawn_on` does."""
    upright = photo.width, photo.height
    stored = upright[::-1] if TURNS[photo.orientation][0] else upright
    if declared and declared not in (upright, stored):
        raise BadFileError(
            f"is for a {declared[0]}x{declared[1]} picture, but {photo.source} is {upright[0]}x{upright[1]}; "
            "use the photo that was labelled, or label this one again"
        )
    decided = declared is not None and stored != upright
    if declared == stored if decided else drawn_on == "stored":
        return Frame(stored, photo.orientation, not decided and photo.orientation != 1)
    return Frame(upright, 1, not decided and photo.orientation != 1)
