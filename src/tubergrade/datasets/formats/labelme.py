"""LabelMe JSON: polygons, rectangles, circles and masks. Its embedded copy of the photo is never used."""

import base64
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from tubergrade.core.geometry import Outline, bounds
from tubergrade.core.images import Array, BadImageError, Size, opened
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats.shapes import PREDICTED_BY, Labels, Shape, declared_size, numbers, polygons
from tubergrade.datasets.problems import BadFileError

_ENCLOSING = ("polygon", "rectangle", "circle", "mask", "rotation", "oriented_rectangle")


def read(document: dict[str, Any]) -> list[Labels]:
    shapes, unread = [], []
    for item in document["shapes"]:
        kind = item.get("shape_type") or "polygon"
        if kind in _ENCLOSING:
            shapes.append(_shape(item, kind))
        else:
            unread.append(f"the {kind} '{item['label']}'")
    size = declared_size(document.get("imageWidth"), document.get("imageHeight"))
    verified = document.get("predictedBy") != PREDICTED_BY or (document.get("flags") or {}).get("verified") is True
    return [Labels(shapes, document.get("imagePath"), size, unread=unread, verified=verified)]


def write_prediction(sample: Sample, file_name: str, spots: Sequence[tuple[str, Outline]]) -> bytes:
    """With a flag that LabelMe shows as a box to tick."""
    drawn = [(tuber.label, tuber.outline or tuber.box) for tuber in sample.tubers]
    shapes = [
        {
            "label": name,
            "points": np.reshape(points, (-1, 2)).tolist(),
            "shape_type": "polygon" if len(points) > 4 else "rectangle",
            "group_id": None,
            "flags": {},
        }
        for name, points in [*drawn, *spots]
    ]
    photo = {"imagePath": file_name, "imageData": None, "imageWidth": sample.size[0], "imageHeight": sample.size[1]}
    document = {"version": "5.0.1", "flags": {"verified": False}, "predictedBy": PREDICTED_BY, "shapes": shapes}
    return json.dumps(document | photo).encode()


def _shape(item: dict[str, Any], kind: str) -> Shape:
    name, points = str(item["label"]), np.array([numbers(point) for point in item["points"]])
    if kind == "rectangle":
        return Shape(name, bounds(points))
    if kind == "mask":
        patch = base64.b64decode(item["mask"])
        try:
            with opened(patch) as image:
                width, height = image.size
        except BadImageError as error:
            raise BadFileError(f"the mask '{name}' {error.reason}") from None
        x, y = (int(corner) for corner in points.min(0))
        return Shape(name, (x, y, x + width, y + height), partial(_paste, patch, (x, y)))
    if kind == "circle":
        centre, on_edge = points
        angles = np.linspace(0, 2 * np.pi, 128, endpoint=False)
        points = centre + np.linalg.norm(on_edge - centre) * np.c_[np.cos(angles), np.sin(angles)]
    return Shape(name, bounds(points), polygons([points.ravel().tolist()]))


def _paste(patch: bytes, corner: tuple[int, int], size: Size) -> Array:
    canvas = Image.new("L", size)
    with opened(patch) as image:
        canvas.paste(image.convert("L"), corner)
    return np.asarray(canvas) > 0
