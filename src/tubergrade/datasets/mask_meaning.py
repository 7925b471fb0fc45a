"""What a mask's values mean in this project's own: background, sound surface and each kind of defect."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from statistics import median

import cv2
import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import area
from tubergrade.core.images import Array
from tubergrade.core.parallel import each
from tubergrade.core.samples import FIRST_DEFECT, SOUND
from tubergrade.core.wording import some_of
from tubergrade.datasets.batch import Attachments, Batch
from tubergrade.datasets.formats.masks import VOID, Mask
from tubergrade.datasets.layout import Role
from tubergrade.datasets.problems import BadFileError
from tubergrade.datasets.vocabulary import Vocabulary

_OUTLINE = 0.4  # white that covers more of the boxes than this is tubers, not spots on them
_FRAME = 0.75  # of the picture's border; tubers do not cover as much of it
_RIM = 0.9  # of the tubers' rim; defects do not cover as much of it, photo after photo
_MOST_VALUES = 24
_LEGEND = "add a labelmap.txt or _classes.csv that names its values"


@dataclass(frozen=True)
class Survey:
    """What a batch's masks without a legend mean, which no one of them can tell."""

    white_is_defect: bool
    kinds: int  # of defect, whose values follow each other from 2 on
    is_inside_out: bool  # the value of sound surface looks like spots in that of a defect


@dataclass(frozen=True)
class Surface:
    values: Array
    marks_defects: bool  # or else only where the tubers are


@dataclass(frozen=True)
class _Look:
    used: list[int]
    cover: float | None  # of the photo's boxes
    rim_in_defect: float | None


def survey_masks(batch: Batch) -> Survey:
    masked = [attachments for attachments in batch.attached.values() if Role.MASK in attachments.images]
    looks = [look for look in each(partial(_look_at_mask, batch), masked, "masks") if look]
    used = {index for look in looks for index in look.used} - {VOID}
    kinds = next(value for value in count(FIRST_DEFECT) if value not in used) - FIRST_DEFECT
    covers = [look.cover for look in looks if look.cover is not None]
    rims = [look.rim_in_defect for look in looks if look.rim_in_defect is not None]
    white_is_defect = max(used, default=0) < FIRST_DEFECT and bool(covers) and median(covers) < _OUTLINE
    if batch.settings.binary_masks in ("tuber", "defect"):
        white_is_defect = batch.settings.binary_masks == "defect"
    return Survey(white_is_defect, kinds, is_inside_out=bool(rims) and median(rims) > _RIM)


def read_surface(batch: Batch, source: str, survey: Survey, vocabulary: Vocabulary) -> Surface:
    mask, legend = batch.read_mask(source), batch.legends.mask_legend(source)
    values = np.zeros(256, np.uint8)
    if mask.names and legend:
        values[list(mask.names)] = [vocabulary.mask_value(name) for name in mask.names.values()]
        return Surface(cv2.LUT(mask.indices, values), not all(map(vocabulary.is_surface, legend.names)))
    if mask.binary:
        values[1:] = FIRST_DEFECT if survey.white_is_defect else SOUND
    else:
        values[:VOID] = np.arange(VOID)
    _require_names(mask, values, len(vocabulary.settings.defects), survey)
    surface = cv2.LUT(mask.indices, values)
    if _fills_the_frame(surface) and not (mask.binary and batch.settings.binary_masks):
        setting = f"set convert.batches.{batch.folder.name}.binary_masks to `background` if so, or else to `tuber`"
        question = (
            f"Is white the background? Then {setting}" if mask.binary else f"If 0 is not the background, {_LEGEND}"
        )
        raise BadFileError(f"shows a tuber that fills the frame. {question}")
    return Surface(surface, not mask.binary or survey.white_is_defect or survey.kinds > 0)


def _require_names(mask: Mask, values: Array, kinds: int, survey: Survey) -> None:
    if unnamed := [str(index) for index in mask.used if values[index] >= FIRST_DEFECT + kinds]:
        raise BadFileError(
            f"holds values with no name: {some_of(unnamed)}. What do they mean? 0 is background, 1 sound surface, "
            f"and 2 and up follow convert.defects in params.yaml; add the names there, or {_LEGEND}"
        )
    if survey.is_inside_out and not mask.binary:
        raise BadFileError(
            f"has its 1 inside its 2, though 1 is sound surface and 2 a defect. Which is which? {_LEGEND}"
        )


def _fills_the_frame(surface: Array) -> bool:
    border = np.concatenate([surface[0], surface[-1], surface[:, 0], surface[:, -1]])
    return bool(np.count_nonzero(border) > _FRAME * border.size)


def _look_at_mask(batch: Batch, attachments: Attachments) -> _Look | None:
    source = attachments.images[Role.MASK]
    # Conversion reads it again, and reports what is wrong with it.
    with suppress(TubergradeError):
        if batch.legends.mask_legend(source) is None:
            mask = batch.read_mask(source)
            # A picture in many greys is no index mask, and must not name kinds of defect.
            if len(mask.used) <= _MOST_VALUES:
                return _Look(mask.used, _cover(mask, attachments), _rim_in_defect(mask))
    return None


def _cover(mask: Mask, attachments: Attachments) -> float | None:
    labels = next(iter(attachments.labels.values()), None)
    if not (labels and labels.shapes):
        return None
    boxed = area([shape.box for shape in labels.shapes]).sum() * (mask.indices.size if labels.relative else 1)
    return np.count_nonzero(mask.indices) / max(boxed, 1)


def _rim_in_defect(mask: Mask) -> float | None:
    if not {SOUND, FIRST_DEFECT} <= set(mask.used):
        return None
    inside = ((mask.indices > 0) & (mask.indices != VOID)).view(np.uint8)
    rim = mask.indices[inside > cv2.erode(inside, np.ones((3, 3), np.uint8))]
    return float(np.mean(rim >= FIRST_DEFECT)) if rim.size else None
