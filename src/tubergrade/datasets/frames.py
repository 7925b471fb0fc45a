"""Which way up a photo was when it was labelled. LabelImg ignores EXIF rotation up to 1.8.3, and applies it since."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tubergrade.core.geometry import Box, bounds
from tubergrade.core.images import TURNS, Array, Size, set_upright
from tubergrade.datasets.formats.shapes import Labels, Shape
from tubergrade.datasets.ingest import File
from tubergrade.datasets.problems import BadFileError

_ROUNDING = 1  # pixels by which a declared size may be off
_OVERRUN = 0.03  # of the photo's side: more than a hand slips by


@dataclass(frozen=True)
class Frame:
    """The picture that the labelling tool showed."""

    size: Size
    orientation: int = 1  # what sets it upright
    guessed: bool = False

    def upright_box(self, box: Box) -> Box:
        """Clipped to the photo, and rounded past the noise of relative coordinates."""
        swap, mirror_x, mirror_y = TURNS[self.orientation]
        corners, size = np.reshape(box, (2, 2)).astype(float).clip(0, self.size), self.size
        if swap:
            corners, size = corners[:, ::-1], size[::-1]
        return bounds(np.where([mirror_x, mirror_y], size - corners, corners).round(2))

    def upright(self, pixels: Array) -> Array:
        """Turn pixels as the photo is turned."""
        return set_upright(pixels, self.orientation)

    def upright_mask(self, mask: Array) -> Array:
        """Also make up for a size that is a pixel off."""
        width, height = self.size
        if mask.shape != (height, width):
            mask = np.pad(mask, (0, _ROUNDING), "edge")[:height, :width]
        return self.upright(mask)


def frame_of(photo: File, declared: Size | None, drawn_on: str, size_shows_turn: bool = True) -> Frame:
    """The declared size decides where it can; elsewhere the batch's `drawn_on` does."""
    upright = photo.width, photo.height
    stored = upright[::-1] if TURNS[photo.orientation][0] else upright
    fitting = {size for size in (upright, stored) if not declared or _are_alike(declared, size)}
    if declared and not fitting:
        raise BadFileError(
            f"is for a {declared[0]}x{declared[1]} picture, but {photo.source} is {upright[0]}x{upright[1]}; "
            "use the photo that was labelled, or label this one again"
        )
    if stored != upright and fitting == {upright}:
        return Frame(upright)
    if stored != upright and fitting == {stored} and size_shows_turn:
        return Frame(stored, photo.orientation)
    guessed = photo.orientation != 1
    return Frame(stored, photo.orientation, guessed) if drawn_on == "stored" else Frame(upright, 1, guessed)


def overrunning(shapes: Sequence[Shape], size: Size) -> list[Shape]:
    """List the shapes that reach well past a picture of this size."""
    right, bottom = size[0] * (1 + _OVERRUN), size[1] * (1 + _OVERRUN)
    return [shape for shape in shapes if shape.box[2] > right or shape.box[3] > bottom]


def belies_its_size(labels: Labels) -> bool:
    """Say whether the shapes overrun the declared size, and fit it when it is turned."""
    size = labels.size
    return bool(size and overrunning(labels.shapes, size) and not overrunning(labels.shapes, size[::-1]))


def _are_alike(first: Size, second: Size) -> bool:
    return max(abs(first[0] - second[0]), abs(first[1] - second[1])) <= _ROUNDING
