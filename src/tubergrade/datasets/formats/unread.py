"""Formats that are recognised but not read, each with the export to choose instead."""

import re
from dataclasses import dataclass

from tubergrade.datasets.formats.label_file import LabelFile

_LOOKED_AT = 1 << 16  # characters
_COCO = "export COCO from that tool"
_BOXES = "draw a box around each tuber"


@dataclass(frozen=True)
class UnreadFormat:
    name: str
    suffixes: tuple[str, ...]
    mark: str  # a regular expression that its text holds
    fix: str = _COCO


UNREAD_FORMATS = (
    UnreadFormat("VIA's own format", (".json", ".csv"), r"shape_attributes|_via_img_metadata|\"aid_list\""),
    UnreadFormat("Supervisely's JSON", (".json",), r'"classTitle"'),
    UnreadFormat("Datumaro's JSON", (".json",), r'"dm_format_version"|"label_id"'),
    UnreadFormat("COCO's panoptic JSON", (".json",), r'"segments_info"', "export COCO's instances"),
    UnreadFormat("V7's Darwin JSON", (".json",), r"darwin-json|\"bounding_box\".*\"slot_names\""),
    UnreadFormat("VoTT's JSON", (".json", ".vott"), r'"asset".*"regions"|"securityToken"', "export Pascal VOC or CSV"),
    UnreadFormat("Labelbox's export", (".json", ".ndjson"), r'"data_row"|"Labeled Data"', "convert it to COCO"),
    UnreadFormat("SageMaker's manifest", (".manifest",), r'"source-ref"', "convert it to COCO"),
    UnreadFormat("JSON Lines", (".jsonl", ".ndjson"), r'"prefix"|"messages"|"annotations"'),
    UnreadFormat("a TFRecord", (".tfrecord", ".record"), r"", "export COCO or Pascal VOC"),
    UnreadFormat("CVAT's XML for video", (".xml",), r"<track\s", "export `CVAT for images`"),
    UnreadFormat("Label Studio's CSV", (".csv",), r"\A[^\n]*annotation_id", "export its JSON"),
    UnreadFormat("DOTA's text", (".txt",), r"(?m)^([-\d.]+ ){8}[^\d\s.-]", "export YOLO OBB"),
    UnreadFormat("MOT's text", (".txt",), r"\A\d+,-?\d+,([-\d.]+,){2}\d{2,}"),
    UnreadFormat("WIDER Face's text", (".txt",), r"\.\w{3,4}\s+\d+\s+\d+ \d+ \d+ \d+"),
    UnreadFormat("KITTI's text", (".txt",), r"(?m)^[^\d\s]\S*( [-\d.]+){14}"),
    UnreadFormat("YOLO's list for Keras or PyTorch", (".txt",), r"\.\w{3,4} (\d+,){4}\d+"),
    UnreadFormat(
        "a table of boxes that does not say whether x and y are the corner or the centre",
        (".csv",),
        r"(?i)\A[^\n]*\bx\W+y\W+(w|width)\W+(h|height)\b|\A[^\n]*\b(bbox|x_center|cx)\b",
        "give it the columns image, class, xmin, ymin, xmax and ymax",
    ),
    UnreadFormat("a class for each whole photo", (".csv",), r"(?i)\A\W*(image|file)\w*\W+(class|label)\W*\n", _BOXES),
)


def recognise(file: LabelFile) -> str | None:
    """Say which of these formats a file is in, and what to do about it."""
    for known in UNREAD_FORMATS:
        if file.suffix in known.suffixes and re.search(known.mark, file.text[:_LOOKED_AT], re.DOTALL):
            return f"is {known.name}, which is not read; {known.fix}"
    if file.suffix in (".txt", ".csv") and "\0" in file.text:
        return "is not UTF-8 text; save it as UTF-8"
    return None
