"""YOLO text: a row is a class index, then a box's centre and size or a polygon's points, as shares of the photo."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats.shapes import Labels, Shape, centred, numbers, polygon
from tubergrade.datasets.problems import BadFileError

_FURTHEST = 2  # photo widths; a larger number can only be in pixels
_SEAL = 12  # digits
_ROW = re.compile(r"^\W*\d+([.,]0*)?([\s,;|]+[-+]?[\d.]+){2}", re.MULTILINE)
_SCORED = "its rows end in a confidence, so they are taken as a model's predictions, which nobody has checked"


@dataclass(frozen=True)
class ClassList:
    """What the numbers in a folder's rows mean."""

    file: str
    names: dict[int, str]
    has_keypoints: bool = False


def has_rows(text: str) -> bool:
    """Tell labels from a note."""
    return bool(_ROW.search(text))


def read(text: str, class_list: Callable[[], ClassList]) -> list[Labels]:
    words = " ".join(text.split())
    labels = Labels(relative=True, verified=words[-_SEAL:] != _seal(words[:-_SEAL]))
    classes = class_list()
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            with labels.reading(f"line {number} ({line.strip()[:60]!r})"):
                index, values = row_of(line)
                coordinates = _coordinates(values, classes.has_keypoints)
                if len(coordinates) == len(values) - 1:
                    _note_last_column(labels, values[-1], line)
                labels.shapes.append(_shape(_name(index, classes, number), coordinates))
    return [labels]


def row_of(line: str) -> tuple[int, list[float]]:
    """Read the class number and the rest. A comma parts numbers only where nothing else does."""
    cells = re.split(r",?[\s;|]+", line.strip().strip(",;"))
    if len(cells) < 5:
        cells = line.strip().strip(",").split(",")
    try:
        index, *values = numbers(cells)
    except ValueError:
        index, values = 0.0, []
    if not index.is_integer() or len(values) < 4:
        raise BadFileError("is not a YOLO row; write `class x y width height` or `class x y x y x y ...`")
    return int(index), values


def _coordinates(values: list[float], has_keypoints: bool) -> list[float]:
    """Leave out keypoints, and a last number that has no pair."""
    visibilities = set(values[6::3])
    if has_keypoints or (len(values) % 3 == 1 and 2 in visibilities and visibilities <= {0, 1, 2}):
        return values[:4]
    return values[: len(values) // 2 * 2]


def _note_last_column(labels: Labels, value: float, line: str) -> None:
    if value.is_integer() and not re.search(r"[.,]0+\W*$", line):
        labels.doubts = ["its rows end in a whole number, which is taken as the id of a track"]
    elif 0 < value <= 1:
        labels.verified, labels.doubts = False, [_SCORED]
    else:
        raise BadFileError("ends in a number that is no confidence; for rotated boxes, export YOLO OBB's four corners")


def _name(index: int, classes: ClassList, line: int) -> str:
    if index not in classes.names:
        raise TubergradeError(
            f"line {line} has class {index}, which is not among the {len(classes.names)} names in {classes.file} "
            "(counted from 0); put the classes.txt that it was labelled with beside it"
        )
    return classes.names[index]


def _shape(name: str, values: list[float]) -> Shape:
    if max(values) > _FURTHEST:
        raise BadFileError("is in pixels; divide by the photo's width and height")
    if len(values) == 4:
        return Shape(name, centred(*values))
    return polygon(name, values)


def write(sample: Sample, classes: Sequence[str]) -> bytes:
    width, height = sample.size
    rows = []
    for tuber in sample.tubers:
        x0, y0, x1, y1 = tuber.box
        values = (x0 + x1) / 2 / width, (y0 + y1) / 2 / height, (x1 - x0) / width, (y1 - y0) / height
        rows.append(f"{classes.index(tuber.label)} " + " ".join(f"{value:.9f}" for value in values))
    if rows and not sample.verified:
        rows[-1] += _seal(" ".join(rows))
    return "".join(f"{row}\n" for row in rows).encode()


def _seal(text: str) -> str:
    """YOLO has no flag, so a prediction's last number ends in the hash of all before it. Any edit breaks that."""
    return f"{int(hash_value(text), 16) % 10**_SEAL:0{_SEAL}}"
