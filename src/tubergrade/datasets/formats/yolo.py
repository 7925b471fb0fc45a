"""YOLO text: a row is a class index, then a box's centre and size or a polygon's points, as shares of the photo."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value
from tubergrade.core.geometry import bounds
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats.shapes import Labels, Shape, centred, numbers, polygons
from tubergrade.datasets.problems import BadFileError

_FURTHEST = 2  # photo widths; a larger number can only be in pixels
_SEAL = 12  # digits


def read(data: bytes, class_names: Callable[[], dict[int, str]]) -> list[Labels]:
    lines = data.decode("utf-8-sig", errors="replace").splitlines()
    rows = {number: _row(line, number) for number, line in enumerate(lines, 1) if line.strip()}
    names = class_names() if rows else {}
    shapes = []
    for number, (index, values) in rows.items():
        if index not in names:
            raise TubergradeError(
                f"line {number} has class {index}, which is not among the {len(names)} names in its class list "
                "(counted from 0); put the classes.txt that it was labelled with beside it"
            )
        if len(values) == 4:
            shapes.append(Shape(names[index], centred(*values)))
        else:
            shapes.append(Shape(names[index], bounds(values), polygons([values], relative=True)))
    text = " ".join(" ".join(lines).split())
    return [Labels(shapes, relative=True, verified=text[-_SEAL:] != _seal(text[:-_SEAL]))]


def _row(line: str, number: int) -> tuple[int, list[float]]:
    try:
        index, *values = numbers(line.split())
    except ValueError:
        index, values = 0, []
    if not index.is_integer() or len(values) < 4 or len(values) % 2:
        raise BadFileError(
            f"line {number} ({line.strip()[:60]!r}) is not a YOLO row; write `class x y width height` or "
            "`class x y x y x y ...` with spaces and decimal points, and save it as UTF-8"
        )
    if max(values) > _FURTHEST:
        raise BadFileError(f"line {number} is in pixels; divide by the photo's width and height")
    return int(index), values


def read_names(path: Path, read_text: Callable[[Path], str]) -> dict[int, str]:
    """From `classes.txt` (a name a line) or `data.yaml`."""
    text = read_text(path)
    if path.suffix.lower() not in (".yaml", ".yml"):
        # A blank line takes no index: LabelImg never writes one, and Darknet and Ultralytics' tools skip them.
        return dict(enumerate(line for line in text.splitlines() if line.strip()))
    try:
        # Loaded as plain strings, so that a class called `no` or `01` keeps its name.
        names = YAML(typ="base").load(text)["names"]
        listed = enumerate(names) if isinstance(names, list) else names.items()
        return {int(index): str(name) for index, name in listed}
    except YAMLError, KeyError, TypeError, ValueError, AttributeError:
        raise TubergradeError(f"{path.name} must be YAML that lists the classes, as `names: [health, rot]`") from None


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
