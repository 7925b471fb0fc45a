"""COCO JSON: boxes, polygons and run-length masks, for many photos in one file."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from pycocotools import mask as rle

from tubergrade.core.geometry import area, bounds
from tubergrade.core.images import Array, Size
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats.shapes import Labels, Region, Shape, declared_size, numbers, polygons
from tubergrade.datasets.problems import BadFileError


def read(document: dict[str, Any]) -> list[Labels]:
    names = {category["id"]: str(category["name"]) for category in document["categories"]}
    shapes: dict[Any, list[Shape]] = {image["id"]: [] for image in document["images"]}
    if len(shapes) != len(document["images"]):
        raise BadFileError("two images share an id; export it again, and keep merged sets in separate files")
    for item in document["annotations"]:
        if item["image_id"] not in shapes or item["category_id"] not in names:
            raise BadFileError(f"annotation {item.get('id')} names an image or category that is not listed; add it")
        shapes[item["image_id"]].append(_shape(item, names[item["category_id"]]))
    return [
        Labels(shapes[image["id"]], image["file_name"], declared_size(image.get("width"), image.get("height")))
        for image in document["images"]
    ]


def _shape(item: dict[str, Any], name: str) -> Shape:
    segmentation = item.get("segmentation") or []
    region: Region | None
    if isinstance(segmentation, dict):
        runs = segmentation
        if isinstance(runs["counts"], list):
            runs = rle.frPyObjects(runs, *runs["size"])
        region = partial(_decode, runs)
        x, y, width, height = numbers(item.get("bbox") or rle.toBbox(runs).tolist())
        return Shape(name, bounds([x, y, x + width, y + height]), region)
    parts = [numbers(part) for part in segmentation if len(part) >= 6]
    region = polygons(parts) if parts else None
    if not item.get("bbox"):
        return Shape(name, bounds(np.concatenate(parts)), region)
    x, y, width, height = numbers(item["bbox"])
    return Shape(name, bounds([x, y, x + width, y + height]), region)


def _decode(runs: dict[str, Any], size: Size) -> Array:
    if tuple(runs["size"]) != size[::-1]:
        raise BadFileError(f"a mask is {runs['size'][1]}x{runs['size'][0]}, its photo {size[0]}x{size[1]}; redraw it")
    return np.ascontiguousarray(rle.decode(runs), bool)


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
