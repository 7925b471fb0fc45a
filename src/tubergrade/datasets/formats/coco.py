"""COCO JSON: boxes, polygons and run-length masks, for many photos in one file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
from pycocotools import mask as rle

from tubergrade.core.geometry import area, bounds
from tubergrade.core.images import MAX_MEGAPIXELS, Array
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats.shapes import (
    UPLOAD_PREFIX,
    Bitmap,
    Labels,
    Shape,
    declared_size,
    from_runs,
    numbers,
    rectangle,
)
from tubergrade.datasets.problems import BadFileError


def read(document: dict[str, Any]) -> list[Labels]:
    # As text, since some tools write an id as a number in one list and as a string in another.
    names = {str(category["id"]): str(category["name"]) for category in document["categories"]}
    photos = {
        str(image["id"]): Labels(image["file_name"], declared_size(image.get("width"), image.get("height")))
        for image in document["images"]
    }
    if len(photos) != len(document["images"]):
        raise BadFileError("two images share an id; export it again, and keep merged sets in separate files")
    from_label_studio = "Label Studio" in str(document.get("info"))
    for labels in photos.values():
        labels.size_shows_turn = not (from_label_studio or UPLOAD_PREFIX.match(PurePath(str(labels.photo)).name))
    for number, item in enumerate(document["annotations"], 1):
        image_id = str(item.get("image_id"))
        labels = photos.setdefault(image_id, Labels(f"image {image_id}"))
        with labels.reading(f"annotation {item.get('id', number)}"):
            if str(item.get("category_id")) not in names:
                raise BadFileError("has no category, or one that is not listed; give it a class")
            shape = _shape(item, names[str(item["category_id"])], labels)
            # CVAT, which alone writes `attributes`, calls every painted shape a crowd.
            is_crowd = bool(item.get("iscrowd")) and not (shape.bitmap and "attributes" in item)
            labels.shapes.append(replace(shape, is_crowd=is_crowd))
            labels.pass_over(item.get("attributes") or {})
    return list(photos.values())


def _shape(item: dict[str, Any], name: str, labels: Labels) -> Shape:
    segmentation = item.get("segmentation") or []
    if isinstance(segmentation, dict):
        return _painted(name, segmentation, labels)
    if segmentation and not isinstance(segmentation[0], list):
        segmentation = [segmentation]
    polygons = [np.reshape(numbers(part), (-1, 2)) for part in segmentation if len(part) >= 6]
    if polygons and len(item.get("bbox") or ()) != 4:
        return Shape(name, bounds(np.concatenate(polygons)), polygons)
    if len(item["bbox"]) == 5:
        raise BadFileError("is a rotated box of five numbers, which tools define differently; export YOLO OBB")
    x, y, width, height = numbers(item["bbox"])
    box = bounds([x, y, x + width, y + height])
    if polygons:
        return Shape(name, box if area(box) else bounds(np.concatenate(polygons)), polygons)
    (degrees,) = numbers([(item.get("attributes") or {}).get("rotation") or 0])
    return rectangle(name, box, degrees)


def _painted(name: str, runs: dict[str, Any], labels: Labels) -> Shape:
    height, width = runs["size"]
    labels.size = labels.size or (width, height)
    if np.abs(np.subtract(labels.size, (width, height))).max() > 1 or width * height > MAX_MEGAPIXELS * 1e6:
        raise BadFileError(f"has a mask of {width}x{height} pixels, which is not its photo's size; draw it again")
    return Shape(name, (0, 0, width, height), bitmap=Bitmap((0, 0), partial(_decoded, runs)))


def _decoded(runs: dict[str, Any]) -> Array:
    """COCO's runs go down the columns."""
    height, width = runs["size"]
    if isinstance(runs["counts"], list):
        return from_runs(runs["counts"], width, height).T
    return rle.decode(runs).view(bool)


def write(samples: Mapping[str, Sample], classes: Sequence[str]) -> dict[str, Any]:
    """The document for these samples, given by the file names of their images."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (file_name, sample) in enumerate(samples.items(), 1):
        width, height = sample.size
        origin = {"batch": sample.batch, "source": sample.source}
        images.append({"id": image_id, "file_name": file_name, "width": width, "height": height, **origin})
        for tuber in sample.tubers:
            x0, y0, x1, y1 = tuber.box
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": classes.index(tuber.label) + 1,
                    "bbox": [x0, y0, round(x1 - x0, 3), round(y1 - y0, 3)],
                    "area": round(float(area(tuber.box)), 3),
                    "iscrowd": 0,
                    "segmentation": [list(tuber.outline)] if tuber.outline else [],
                }
            )
    categories = [{"id": index, "name": name} for index, name in enumerate(classes, 1)]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}
