"""Every format of label file. A new one is a module beside this one, and a row here."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tubergrade.datasets.formats import coco, createml, labelme, voc, yolo
from tubergrade.datasets.formats.shapes import Labels


@dataclass(frozen=True)
class LabelFile:
    data: bytes
    suffix: str
    has_photo: bool  # whether a photo has its stem
    class_names: Callable[[], dict[int, str]]  # from the nearest list of them

    @cached_property
    def json(self) -> Any:
        return json.loads(self.data)


@dataclass(frozen=True)
class LabelFormat:
    name: str
    suffix: str
    read: Callable[[LabelFile], list[Labels]]
    fits: Callable[[LabelFile], bool] = lambda _: True  # tells it from the others with its suffix


# The first that fits reads the file.
FORMATS = (
    LabelFormat("Pascal VOC", ".xml", lambda file: voc.read(file.data)),
    LabelFormat("YOLO", ".txt", lambda file: yolo.read(file.data, file.class_names)),
    LabelFormat("CreateML", ".json", lambda file: createml.read(file.json), lambda file: isinstance(file.json, list)),
    LabelFormat("LabelMe", ".json", lambda file: labelme.read(file.json), lambda file: "shapes" in file.json),
    LabelFormat(
        "COCO", ".json", lambda file: coco.read(file.json), lambda file: "annotations" in file.json or file.has_photo
    ),
)
LABEL_SUFFIXES = {label_format.suffix for label_format in FORMATS}


def read_labels(file: LabelFile) -> list[Labels] | None:
    """Read each photo's labels from a file, or give None if it holds something other than labels."""
    for label_format in FORMATS:
        if label_format.suffix == file.suffix and label_format.fits(file):
            return label_format.read(file)
    return None
