"""LabelMe JSON: polygons, rectangles, circles and masks. Its embedded copy of the photo is never used."""

import base64
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tubergrade.core.geometry import Outline, bounds
from tubergrade.core.images import Array, BadImageError, opened
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats import shapes
from tubergrade.datasets.formats.shapes import PREDICTED_BY, Bitmap, Labels, Shape, numbers
from tubergrade.datasets.problems import BadFileError

_POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")


def read(document: dict[str, Any]) -> list[Labels]:
    size = shapes.declared_size(document.get("imageWidth"), document.get("imageHeight"))
    verified = document.get("predictedBy") != PREDICTED_BY or (document.get("flags") or {}).get("verified") is True
    labels = Labels(document.get("imagePath"), size, verified=verified)
    for item in document["shapes"]:
        kind = item.get("shape_type") or "polygon"
        with labels.reading(f"the {kind} '{item.get('label') or ''}'"):
            labels.shapes.append(_shape(item, kind))
            labels.pass_over((item.get("flags") or {}) | (item.get("attributes") or {}))
    ticked = [flag for flag, value in (document.get("flags") or {}).items() if value and flag != "verified"]
    if ticked and not document["shapes"]:
        labels.unread.append(f"has the flag '{ticked[0]}' for the whole photo, but no shape; draw each tuber")
    return [labels]


def write_prediction(sample: Sample, file_name: str, spots: Sequence[tuple[str, Outline]]) -> bytes:
    """With a flag that LabelMe shows as a box to tick."""
    drawn = [(tuber.label, tuber.outline or tuber.box) for tuber in sample.tubers]
    items = [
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
    document = {"version": "5.0.1", "flags": {"verified": False}, "predictedBy": PREDICTED_BY, "shapes": items}
    return json.dumps(document | photo).encode()


def _shape(item: dict[str, Any], kind: str) -> Shape:
    name = shapes.name_of(item["label"])
    points = np.array([numbers(point) for point in item["points"]])
    group = None if item.get("group_id") is None else str(item["group_id"])
    if kind in _POLYGONS:
        return shapes.polygon(name, points, group)
    if kind == "rectangle":
        return Shape(name, bounds(points), group=group)
    if kind == "circle":
        centre, on_edge = points
        return shapes.polygon(name, shapes.ellipse(centre, np.linalg.norm(on_edge - centre)), group)
    if kind == "mask":
        x, y = points.min(0).astype(int).tolist()
        return Shape(name, bounds(points), bitmap=Bitmap((x, y), partial(_decoded, item["mask"])), group=group)
    raise shapes.encloses_nothing()


def _decoded(text: str) -> Array:
    try:
        with opened(base64.b64decode(text)) as image:
            return np.asarray(image.convert("L")) > 0
    except BadImageError:
        raise BadFileError("has a mask that is no picture; draw it again") from None
