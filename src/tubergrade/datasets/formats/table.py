"""Every format of label file. A new one is a module beside this one, and a row here."""

from collections.abc import Callable
from dataclasses import dataclass

from tubergrade.datasets.formats import box_csv, coco, createml, cvat, label_studio, labelme, voc, yolo
from tubergrade.datasets.formats.label_file import LabelFile
from tubergrade.datasets.formats.shapes import MALFORMED, Labels
from tubergrade.datasets.formats.unread import UNREAD_FORMATS, recognise
from tubergrade.datasets.problems import BadFileError, UnreadFormatError


@dataclass(frozen=True)
class LabelFormat:
    name: str
    suffix: str
    fits: Callable[[LabelFile], bool]  # tells it from the other files with its suffix
    read: Callable[[LabelFile], list[Labels]]


def _is_label_studio(file: LabelFile) -> bool:
    return isinstance(file.json, list) and any(map(label_studio.is_task, file.json))


def _is_createml(file: LabelFile) -> bool:
    return file.json == [] or (isinstance(file.json, list) and not file.keys.isdisjoint({"annotations", "annotation"}))


def _is_coco(file: LabelFile) -> bool:
    return len(file.keys & {"images", "annotations", "categories"}) > 1 and not recognise(file)


# The first that fits reads the file.
FORMATS = (
    LabelFormat("Pascal VOC", ".xml", lambda file: file.xml.tag == "annotation", lambda file: voc.read(file.xml)),
    LabelFormat(
        "CVAT",
        ".xml",
        lambda file: file.xml.tag == "annotations" and file.xml.find("track") is None,
        lambda file: cvat.read(file.xml),
    ),
    LabelFormat(
        "YOLO",
        ".txt",
        lambda file: yolo.has_rows(file.text) and not recognise(file),
        lambda file: yolo.read(file.text, file.class_list),
    ),
    LabelFormat("Label Studio", ".json", _is_label_studio, lambda file: label_studio.read(file.json)),
    LabelFormat(
        "Label Studio",
        ".json",
        lambda file: label_studio.is_task(file.json),
        lambda file: label_studio.read([file.json]),
    ),
    LabelFormat("CreateML", ".json", _is_createml, lambda file: createml.read(file.json)),
    LabelFormat("LabelMe", ".json", lambda file: "shapes" in file.keys, lambda file: labelme.read(file.json)),
    LabelFormat("COCO", ".json", _is_coco, lambda file: coco.read(file.json)),
    LabelFormat(
        "CSV", ".csv", lambda file: file.table is not None, lambda file: box_csv.read(file.table) if file.table else []
    ),
)
LABEL_SUFFIXES = {label_format.suffix for label_format in FORMATS}
LABEL_SUFFIXES |= {suffix for known in UNREAD_FORMATS for suffix in known.suffixes}


def read_labels(file: LabelFile) -> list[Labels] | None:
    """Read each photo's labels from a file, or give None if it holds something other than labels."""
    for label_format in FORMATS:
        try:
            if label_format.suffix == file.suffix and label_format.fits(file):
                return label_format.read(file)
        except (*MALFORMED, RecursionError) as error:
            lack = f" (it lacks {error})" if isinstance(error, KeyError) else ""
            raise BadFileError(f"is not whole as {label_format.name}{lack}; export it again") from None
    if advice := recognise(file):
        raise UnreadFormatError(advice)
    return None
