"""CreateML JSON: a list of photos, whose boxes give their centre and size."""

from typing import Any

from tubergrade.datasets.formats.shapes import Labels, Shape, centred, numbers


def read(document: list[Any]) -> list[Labels]:
    return [
        Labels([_shape(item) for item in entry["annotations"]], photo=entry.get("image") or entry["imagefilename"])
        for entry in document
    ] or [Labels([])]


def _shape(item: dict[str, Any]) -> Shape:
    place = item["coordinates"]
    return Shape(str(item["label"]), centred(*numbers([place[key] for key in ("x", "y", "width", "height")])))
