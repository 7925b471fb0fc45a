"""What a label file says, before its names are checked and its photo is known."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from tubergrade.core.geometry import Box, bounds
from tubergrade.core.images import Array, Size
from tubergrade.datasets.problems import BadFileError

PREDICTED_BY = "tubergrade model"  # in a file of predictions
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # what Label Studio puts before a file's name
# What a reader meets where a file lacks a key, or holds another type than its format says.
MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError)

_BOOKKEEPING = ("occluded", "rotation", "track_id", "keyframe", "score", "is_crowd")
_UNSET = ("", "none", "false", "0", "__undefined__")
_FURTHEST = 1e7  # pixels
_ROUND = 128  # corners of an ellipse


@dataclass(frozen=True)
class Bitmap:
    """A shape that was painted. Its pixels are decoded only when they are needed."""

    corner: tuple[int, int]
    pixels: Callable[[], Array]


@dataclass(frozen=True)
class Shape:
    """A plain box, unless it has polygons or a bitmap."""

    name: str
    box: Box
    polygons: Sequence[Array] = ()
    bitmap: Bitmap | None = None
    group: str | None = None  # shapes with one name and one group are parts of one thing
    is_crowd: bool = False


@dataclass
class Labels:
    """One photo's shapes."""

    photo: str | None = None  # its name, as the file gives it
    size: Size | None = None  # the size that the labelling tool saw
    relative: bool = False  # coordinates are shares of the photo's size
    verified: bool = True  # or else they are predictions that nobody has checked
    size_shows_turn: bool = True  # some tools declare the stored size of a photo that they showed upright
    shapes: list[Shape] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # each shape that is set aside, with why
    doubts: list[str] = field(default_factory=list)  # what had to be assumed

    def pass_over(self, attributes: Mapping[Any, Any]) -> None:
        """Say that a shape's own attributes are not read, since one of them may be its condition."""
        for key, value in attributes.items():
            if key not in _BOOKKEEPING and str(value).lower() not in _UNSET:
                self.doubts.append(
                    f"the attribute {key} = {value} is not read; if it is a condition, make it the class"
                )

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Let whatever is wrong with one shape cost only that shape."""
        try:
            yield
        except BadFileError as error:
            self.unread.append(f"{what} {error}")
        except MALFORMED:
            self.unread.append(f"{what} lacks its name, a coordinate or its mask; draw it again or delete it")


def name_of(text: Any) -> str:
    if text is None or not str(text).strip():
        raise BadFileError("has no class; give it one")
    return str(text)


def numbers(values: Iterable[Any]) -> list[float]:
    """Read coordinates, whether they are numbers, or text with a decimal point or comma."""
    parsed = [
        float(normalize("NFKC", value).replace(",", ".") if isinstance(value, str) else value) for value in values
    ]
    if not all(math.isfinite(number) and abs(number) < _FURTHEST for number in parsed):
        raise BadFileError("has a coordinate that is no place in a photo; draw it again")
    return parsed


def declared_size(width: Any, height: Any) -> Size | None:
    """Tools write 0x0, a word or nothing when they could not tell."""
    try:
        across, down = map(round, numbers([width, height]))
    except (*MALFORMED, BadFileError):
        return None
    return (across, down) if min(across, down) > 0 else None


def centred(x: float, y: float, width: float, height: float) -> Box:
    return bounds([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def polygon(name: str, points: ArrayLike, group: str | None = None) -> Shape:
    corners = np.reshape(points, (-1, 2))
    if len(corners) < 3:
        raise BadFileError("has fewer than three points; draw it again or delete it")
    return Shape(name, bounds(corners), [corners], group=group)


def rectangle(name: str, box: Box, degrees: float = 0, group: str | None = None) -> Shape:
    """Make a box, turned clockwise about its centre."""
    if not degrees % 180:
        return Shape(name, box, group=group)
    return polygon(name, turned(corners_of(box), degrees, corners_of(box).mean(0)), group)


def corners_of(box: Box) -> Array:
    x0, y0, x1, y1 = box
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def ellipse(centre: ArrayLike, radii: ArrayLike, degrees: float = 0) -> Array:
    """Give points all round an ellipse that is turned clockwise about its centre."""
    angles = np.linspace(0, 2 * np.pi, _ROUND, endpoint=False)
    return turned(np.add(centre, np.c_[np.cos(angles), np.sin(angles)] * radii), degrees, centre)


def turned(points: Array, degrees: float, pivot: ArrayLike) -> Array:
    """Turn points clockwise, as they are seen on a screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (points - pivot) @ np.array([[cos, sin], [-sin, cos]]) + pivot


def from_runs(runs: Sequence[int], rows: int, columns: int) -> Array:
    """Decode the lengths of runs, row by row, that are off and on in turn."""
    if sum(runs) != rows * columns or min(runs) < 0:
        raise BadFileError("has a mask that does not fit its own size; draw it again")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(rows, columns)


def encloses_nothing() -> BadFileError:
    return BadFileError("encloses nothing; draw a box or an outline, or delete it")
