"""CreateML JSON: a list of photos, whose boxes give their centre and size."""

from typing import Any

from tubergrade.datasets.formats.shapes import Labels, Shape, centred, name_of, numbers


def read(document: list[Any]) -> list[Labels]:
    return [_labels(entry) for entry in document] or [Labels()]


def _labels(entry: dict[str, Any]) -> Labels:
    labels = Labels(entry.get("image") or entry["imagefilename"])
    for number, item in enumerate(entry["annotations" if "annotations" in entry else "annotation"], 1):
        with labels.reading(f"box {number} of {labels.photo}"):
            place = numbers(item["coordinates"][key] for key in ("x", "y", "width", "height"))
            labels.shapes.append(Shape(name_of(item["label"]), centred(*place)))
    return labels
