"""Why a batch has no labelled photo, and what to do about it."""

import re
from collections import Counter
from pathlib import PurePosixPath

from tubergrade.core.errors import TubergradeError
from tubergrade.core.wording import counted, some_of
from tubergrade.datasets.batch import NO_LABELS, Batch
from tubergrade.datasets.layout import Role
from tubergrade.datasets.problems import NEEDS_FIXING

_SPLIT_FOLDERS = {"train", "val", "valid", "test", "images", ""}
_EXPORTS = {
    r"^task-\d+-annotation-": "Label Studio's brush PNG files do not name their photos; export its JSON",
    r"_gtFine_": "The layout of Cityscapes is not read; export COCO or segmentation masks",
}
_NEEDED = "Training needs a box or a mask for each tuber, as LabelImg, CVAT or Label Studio draw them"


def require_labels(batch: Batch) -> None:
    """Refuse a batch in which no photo has a label file or a mask."""
    for attachments in batch.attached.values():
        if attachments.labels or attachments.images.keys() & {Role.MASK, Role.INSTANCES}:
            return
    raise TubergradeError(why_unusable(batch))


def why_unusable(batch: Batch) -> str:
    opening = f"batch '{batch.folder.name}' has {counted(len(batch.photos), 'photo')}, and none with usable labels"
    if listing := batch.problems.listing(*NEEDS_FIXING):
        return f"{opening}:\n{listing}"
    return f"{opening}. {_likely_cause(batch)}"


def _likely_cause(batch: Batch) -> str:
    photos = [PurePosixPath(source) for source in batch.photos]
    for mark, advice in _EXPORTS.items():
        if any(re.search(mark, photo.name) for photo in photos):
            return advice
    stems = Counter(photo.stem for photo in photos)
    namesakes = {str(png.parent) for png in photos if png.suffix.lower() == ".png" and stems[png.stem] > 1}
    if namesakes:
        return f"If the PNG files in {some_of(sorted(namesakes))} are masks, rename their folder to masks. {_NEEDED}"
    folders = sorted({photo.parent.name for photo in photos if photo.parent.name.lower() not in _SPLIT_FOLDERS})
    if len(folders) > 1:
        return f"The folders {some_of(folders)} may be classes, but they do not say where each tuber is. {_NEEDED}"
    if others := sorted(problem.source for problem in batch.problems if problem.message == NO_LABELS):
        return f"No format that is read fits {some_of(others)}; export COCO, YOLO or Pascal VOC with the photos"
    return f"It holds no label file. {_NEEDED}"
