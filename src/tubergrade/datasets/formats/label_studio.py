"""Label Studio's JSON and JSON-MIN: a task for each photo, with coordinates in per cent of its size."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from tubergrade.core.images import MAX_MEGAPIXELS, Array, Size
from tubergrade.datasets.formats import shapes
from tubergrade.datasets.formats.shapes import Bitmap, Labels, Shape, numbers
from tubergrade.datasets.problems import BadFileError

Fields = dict[str, Any]

_NAME_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "labels", "choices")
_GEOMETRY_KEYS = {"x", "points", "rle", "vertices", "imageDataURL"}
_PLACE_KEYS = ("x", "y", "width", "height", "points", "rle")
_CHOICE_KEYS = ("choice", "choices", "label")  # what the templates call a choice for the whole photo
_CHANNELS = 4  # of a brush's canvas, whose last is the paint


def is_task(task: Any) -> bool:
    return isinstance(task, dict) and (isinstance(task.get("data"), dict) or {"annotation_id", "id"} <= task.keys())


def read(tasks: list[Fields]) -> list[Labels]:
    """A task that nobody has annotated gives nothing, so its photo stays unlabelled."""
    by_photo: dict[str, list[Fields]] = defaultdict(list)
    for task in tasks:
        by_photo[_photo(task.get("data") or task)] += _annotations(task)
    return [_labels(photo, annotations) for photo, annotations in by_photo.items() if annotations]


def _photo(data: Fields) -> str:
    """The key is whatever the project's own interface calls it."""
    texts = [text for text in (data.get("image"), *data.values()) if isinstance(text, str)]
    for text in texts:
        address = unquote(text.rpartition("?d=")[2].partition("?")[0])
        if PurePosixPath(address).suffix[1:2].isalpha():
            return address
    raise BadFileError("has a task that names no photo's file; export the project as COCO, with its images")


def _annotations(task: Fields) -> list[Fields]:
    if "data" in task:
        made = task.get("annotations") or task.get("completions") or []
        return [annotation for annotation in made if not annotation.get("was_cancelled")]
    # JSON-MIN has a record for each annotation, with each tool's values under that tool's name.
    values = [value for field in task.values() if isinstance(field, list) for value in field if isinstance(value, dict)]
    # It has no ids, so two tools' values are of one region if they lie in one place.
    results = [value | {"value": value, "id": str([value.get(key) for key in _PLACE_KEYS])} for value in values]
    results += [{"value": {"choices": [task[key]]}} for key in _CHOICE_KEYS if isinstance(task.get(key), str)]
    return [task | {"result": results}] if task.get("annotation_id") else []


def _labels(photo: str, annotations: list[Fields]) -> Labels:
    labels = Labels(photo, relative=True, size_shows_turn=False)
    chosen = max(annotations, key=lambda made: (bool(made.get("ground_truth")), str(made.get("updated_at") or "")))
    if len(annotations) > 1:
        labels.doubts.append(f"it has {len(annotations)} annotations; the ground truth, or else the latest, is used")
    regions = list(_regions(chosen["result"]))
    for number, region in enumerate(regions, 1):
        with labels.reading(f"region {number} of {photo}"):
            size = shapes.declared_size(region.get("original_width"), region.get("original_height"))
            labels.size = labels.size or size
            names = next((region[key] for key in _NAME_KEYS if region.get(key)), [None])
            shape = _shape(region, size or (100, 100))
            labels.shapes += [replace(shape, name=shapes.name_of(name)) for name in names]
            if region.get("choices", names) != names:
                labels.pass_over({"choice": ", ".join(region["choices"])})
    if chosen["result"] and not regions:
        labels.unread.append(f"{photo} has a choice for the whole photo, but no region; draw a box around each tuber")
    return labels


def _regions(results: list[Fields]) -> Iterator[Fields]:
    """Join the results of each region, whose shape and class may come from two tools."""
    regions: dict[object, Fields] = defaultdict(dict)
    for number, result in enumerate(results):
        regions[result.get("id") or number] |= result | result.get("value", {})
    return (region for region in regions.values() if _GEOMETRY_KEYS & region.keys())


def _shape(region: Fields, size: Size) -> Shape:
    """Shapes are turned in pixels, since a per cent across is not as long as one down."""

    def in_pixels(*keys: str) -> Array:
        return np.multiply(numbers(region[key] for key in keys), size) / 100

    (degrees,) = numbers([region.get("rotation") or 0])
    if "rle" in region:
        return Shape("", (0, 0, 1, 1), bitmap=Bitmap((0, 0), partial(_painted, region["rle"], size)))
    if "points" in region:
        return shapes.polygon("", np.array([numbers(point) for point in region["points"]]) / 100)
    if "radiusX" in region:
        return shapes.polygon("", shapes.ellipse(in_pixels("x", "y"), in_pixels("radiusX", "radiusY"), degrees) / size)
    if "height" not in region:
        raise shapes.encloses_nothing()
    corner = in_pixels("x", "y")
    upright = shapes.corners_of((*corner, *(corner + in_pixels("width", "height"))))
    shape = shapes.polygon("", shapes.turned(upright, degrees, corner) / size)
    return shape if degrees else Shape("", shape.box)


def _painted(packed: list[int], size: Size) -> Array:
    """Unpack a brush's canvas. After a header, each run is one repeated value or a list of them."""
    bits, position = "".join(f"{byte:08b}" for byte in packed), 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        return int(bits[position - count : position], 2)

    length, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    if length != size[0] * size[1] * _CHANNELS or length > MAX_MEGAPIXELS * 1e6 * _CHANNELS:
        raise BadFileError("is a brush stroke that does not fit its photo's size; paint it again")
    canvas, done = np.zeros(length, np.uint8), 0
    while done < length:
        repeats = take(1)
        run = take(length_bits[take(2)]) + 1
        canvas[done : done + run] = take(value_bits) if repeats else [take(value_bits) for _ in range(run)]
        done += run
    paint = canvas[_CHANNELS - 1 :: _CHANNELS].reshape(size[::-1])
    return paint > paint.max() // 2
