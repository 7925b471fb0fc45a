"""What a label file says, before its names are checked and its photo is known."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tubergrade.core.geometry import Box, bounds, fill
from tubergrade.core.images import Array, Size
from tubergrade.datasets.problems import BadFileError

PREDICTED_BY = "tubergrade model"  # in a file of predictions
Region = Callable[[Size], Array]  # draws a boolean mask for a photo of this size


@dataclass(frozen=True)
class Shape:
    name: str
    box: Box
    region: Region | None = None  # None for a plain box


@dataclass(frozen=True)
class Labels:
    """One photo's shapes."""

    shapes: Sequence[Shape]
    photo: str | None = None  # its name, as the file gives it
    size: Size | None = None  # the size that the labelling tool saw
    relative: bool = False  # boxes are shares of the photo's size
    unread: Sequence[str] = ()  # shapes that enclose nothing, such as lines and points
    verified: bool = True  # or else they are predictions that nobody has checked


def numbers(values: Sequence[Any]) -> list[float]:
    parsed = [float(value) for value in values]
    if not all(math.isfinite(number) and abs(number) < 1e7 for number in parsed):
        raise BadFileError(f"{list(values)} are not usable coordinates; draw the shape again")
    return parsed


def centred(x: float, y: float, width: float, height: float) -> Box:
    return bounds([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def declared_size(width: Any, height: Any) -> Size | None:
    """Tools write 0x0, or nothing, when they could not tell."""
    size = round(float(width or 0)), round(float(height or 0))
    return size if min(size) > 0 else None


def polygons(parts: Sequence[Sequence[float]], relative: bool = False) -> Region:
    def draw(size: Size) -> Array:
        scale = size if relative else (1, 1)
        return np.logical_or.reduce([fill(np.reshape(part, (-1, 2)) * scale, (0, 0, *size)) for part in parts])

    return draw
