"""One photo's label files and masks, joined into its tubers and its mask of defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from tubergrade.core.geometry import area, crop, fill, trace, window_around
from tubergrade.core.images import Array, Size, size_of
from tubergrade.core.samples import BACKGROUND, FIRST_DEFECT, SOUND, Tuber
from tubergrade.datasets.batch import Attachments, Batch
from tubergrade.datasets.formats import masks
from tubergrade.datasets.formats.shapes import Labels, Shape
from tubergrade.datasets.frames import Frame, frame_of
from tubergrade.datasets.ingest import File
from tubergrade.datasets.layout import Role
from tubergrade.datasets.outlines import fitting, has_waist, outline_in, parts_of
from tubergrade.datasets.problems import BadFileError, Kind, Problems
from tubergrade.datasets.survey import Survey
from tubergrade.datasets.vocabulary import PLAIN_TUBER, Vocabulary, nested

_AGREE = 2  # pixels; LabelImg rounds when it converts between its formats


@dataclass
class Reading:
    """What one file says about a photo."""

    tubers: list[Tuber]
    mask: Array | None  # None where defects were not marked


class Assembly:
    """The work on one photo. Whatever is wrong goes to `problems`, under the file that it is wrong with."""

    def __init__(self, batch: Batch, vocabulary: Vocabulary, survey: Survey, photo: File, marks_defects: bool) -> None:
        self._batch, self._vocabulary, self._survey, self._photo = batch, vocabulary, survey, photo
        self._marks_defects = marks_defects
        self.problems = Problems()

    def read(self, attachments: Attachments) -> Reading | None:
        """None if nothing usable is left."""
        drawn = self._agreed(attachments.labels)
        if attachments.labels and drawn is None:
            return None
        surface = instances = None
        marked = False
        if source := attachments.images.get(Role.MASK):
            with self.problems.about(source):
                surface, marked = self._read_mask(source, boxed=drawn is not None)
        if source := attachments.images.get(Role.INSTANCES):
            with self.problems.about(source):
                instances = self._read_instances(source)
        mask = surface if marked else None
        if drawn is not None:
            return Reading(_outlined(drawn.tubers, surface, instances), mask if marked else drawn.mask)
        regions = surface if instances is None else instances
        if regions is not None:
            with self.problems.about(self._photo.source):
                return Reading(self._parts(regions, connected=instances is None), mask)
        return None

    def _agreed(self, files: dict[str, Labels]) -> Reading | None:
        readings = {}
        for source, labels in files.items():
            with self.problems.about(source):
                readings[source] = self._read_labels(source, labels)
        if not files or len(readings) < len(files):
            return None
        richest = max(readings.values(), key=lambda r: (r.mask is not None, sum(bool(t.outline) for t in r.tubers)))
        if not all(_same(reading.tubers, richest.tubers) for reading in readings.values()):
            message = f"{' and '.join(files)} label it differently; remove the one that is out of date"
            self.problems.add(self._photo.source, Kind.ERROR, message)
        return richest

    def _read_labels(self, source: str, labels: Labels) -> Reading:
        frame = self._frame(labels.size)
        size = self._photo.width, self._photo.height
        tubers = []
        mask = np.zeros(size[::-1], np.uint8) if self._marks_defects else None
        dropped = list(labels.unread)
        for shape, is_defect in self._in_painting_order(labels.shapes):
            box = frame.upright_box(shape.box, labels.relative)
            if min(box[2] - box[0], box[3] - box[1]) < 1:
                dropped.append(f"the '{shape.name.strip()}' at ({box[0]:g}, {box[1]:g})")
                continue
            region = shape.region and frame.upright(shape.region(frame.size))
            if mask is not None and is_defect:
                covered = fill(_corners(box), (0, 0, *size)) if region is None else region
                mask[covered] = self._vocabulary.mask_value(shape.name)
                continue
            # Some tools export a plain box as a four-cornered polygon, which is no outline.
            shaped = region is not None and not crop(region, window_around(box, -0.02, size)).all()
            outline = trace(region) if region is not None and shaped else None
            with self.problems.about(source):
                tubers.append(Tuber(box, self._vocabulary.class_of(shape.name), outline))
        for what in dropped:
            self.problems.add(source, Kind.BOX, f"{what} has no area inside the photo; draw it again or delete it")
        if not tubers and (labels.shapes or dropped) and source not in self.problems.sources(Kind.ERROR):
            raise BadFileError("has shapes but no whole tuber among them; draw a box or an outline around each tuber")
        return Reading(tubers, mask)

    def _in_painting_order(self, shapes: Sequence[Shape]) -> list[tuple[Shape, bool]]:
        """With whether each is a defect. Those go largest first, so that a small one shows on a large one."""
        kinds = map(self._vocabulary.is_defect, [shape.name for shape in shapes], nested(shapes), strict=False)
        return sorted(zip(shapes, kinds, strict=True), key=lambda pair: -float(area(pair[0].box)) * pair[1])

    def _read_mask(self, source: str, boxed: bool) -> tuple[Array, bool]:
        """The mask in this project's values, and whether it marks defects as well as tubers."""
        mask = self._batch.read_mask(source)
        frame = self._frame(size_of(mask.indices))
        values = np.zeros(256, np.uint8)
        if mask.names is not None:
            values[list(mask.names)] = [self._vocabulary.mask_value(name) for name in mask.names.values()]
            names = (self._batch.labelmap_for(source) or {}).values()
            marked = not all(map(self._vocabulary.is_surface, names))
        elif mask.binary:
            values[1:] = FIRST_DEFECT if self._survey.white_is_defect else SOUND
            marked = self._survey.white_is_defect or self._survey.highest_index >= FIRST_DEFECT
        else:
            values[: masks.VOID], marked = np.arange(masks.VOID), True
        used = set(values[mask.used].tolist())
        if max(used) >= FIRST_DEFECT + len(self._vocabulary.settings.defects):
            raise BadFileError(
                f"holds the value {max(used)}, which names no defect (0 is background, 1 sound surface, and 2 and up "
                "follow convert.defects); add its name to convert.defects in params.yaml, or add a labelmap.txt"
            )
        if not boxed and SOUND not in used and used != {BACKGROUND}:
            raise BadFileError(
                "marks defects but no tuber around them; draw boxes too, or add the name of the label that is "
                "sound surface to convert.surface in params.yaml"
            )
        return frame.upright(cv2.LUT(mask.indices, values)), marked

    def _read_instances(self, source: str) -> Array:
        indices, colours, painted = masks.read_indexed(self._batch.folder / source)
        empty = [
            index for index, colour in colours.items() if (not any(colour) if painted else index in (0, masks.VOID))
        ]
        return self._frame(size_of(indices)).upright(np.where(np.isin(indices, empty), 0, indices.astype(np.int32) + 1))

    def _parts(self, regions: Array, connected: bool) -> list[Tuber]:
        parts = parts_of(regions, connected)
        if connected and any(outline and has_waist(outline) for _, outline in parts):
            message = "one part of its mask may be several touching tubers; draw boxes, or add an instance mask"
            self.problems.add(self._photo.source, Kind.TOUCHING, message)
        return [Tuber(box, self._vocabulary.class_of(PLAIN_TUBER), outline) for box, outline in parts]

    def _frame(self, declared: Size | None) -> Frame:
        drawn_on = self._batch.settings.drawn_on
        frame = frame_of(self._photo, declared, drawn_on)
        if frame.guessed:
            setting = f"convert.batches.{self._batch.folder.name}.drawn_on"
            message = f"has an EXIF rotation; its labels are taken as drawn on the {drawn_on} picture ({setting})"
            self.problems.add(self._photo.source, Kind.ROTATED, message)
        return frame


def _outlined(tubers: list[Tuber], surface: Array | None, instances: Array | None) -> list[Tuber]:
    boxes = [tuber.box for tuber in tubers]
    drawn = [] if instances is None else [outline for _, outline in parts_of(instances, connected=False)]
    # A mask with no sound surface marks defects only, and its outlines come from matting.
    whole = surface if surface is not None and (surface == SOUND).any() else None
    found = (
        t.outline or fitting(t.box, drawn) or (whole is not None and outline_in(t.box, boxes, whole)) for t in tubers
    )
    return [replace(tuber, outline=outline or None) for tuber, outline in zip(tubers, found, strict=True)]


def _corners(box: tuple[float, ...]) -> list[float]:
    x0, y0, x1, y1 = box[0] + 0.5, box[1] + 0.5, box[2] - 0.5, box[3] - 0.5
    return [x0, y0, x1, y0, x1, y1, x0, y1]


def _same(first: list[Tuber], second: list[Tuber]) -> bool:
    if len(first) != len(second) or first is second or not first:
        return len(first) == len(second)
    differ = np.array(
        [[a.label != b.label or np.abs(np.subtract(a.box, b.box)).max() > _AGREE for b in second] for a in first]
    )
    return not differ[linear_sum_assignment(differ)].any()
