"""One photo's label files and masks, joined into its tubers and its mask of defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from tubergrade.core.geometry import Box, area, crop, overlap
from tubergrade.core.images import Array, Size, size_of
from tubergrade.core.samples import SOUND, Tuber
from tubergrade.datasets.batch import Attachments, Batch
from tubergrade.datasets.drawn import Drawn, doubts_about, regions_of, sort_out
from tubergrade.datasets.formats import mask_pixels
from tubergrade.datasets.formats.masks import VOID
from tubergrade.datasets.formats.shapes import Labels
from tubergrade.datasets.frames import Frame, frame_of, overrunning
from tubergrade.datasets.ingest import File
from tubergrade.datasets.layout import Role
from tubergrade.datasets.mask_meaning import Surface, Survey, read_surface
from tubergrade.datasets.outlines import boxes_of_parts, fitting, has_waist, outline_in, parts_of, with_spots_joined
from tubergrade.datasets.problems import BadFileError, Kind, Problems
from tubergrade.datasets.regions import neighbours, shared_area
from tubergrade.datasets.vocabulary import Vocabulary

_AGREE = 2  # pixels; LabelImg rounds when it converts between its formats
_BOXED = 0.25  # of a tuber in a mask lies in some box, or else it has none


@dataclass
class Reading:
    """What a photo's files say about it."""

    tubers: list[Tuber]
    mask: Array | None = None  # None where no defect was drawn, and no mask marks them
    spotted: frozenset[int] = frozenset()  # the positions of the tubers that have a spot drawn on them
    is_painted: bool = False  # its mask came as a picture, which shows every tuber's defects


class Assembly:
    """The work on one photo. Whatever is wrong goes to `problems`, under the file that it is wrong with."""

    def __init__(self, batch: Batch, vocabulary: Vocabulary, survey: Survey, photo: File) -> None:
        self._batch, self._vocabulary, self._survey, self._photo = batch, vocabulary, survey, photo
        self.problems = Problems()

    def read(self, attachments: Attachments) -> Reading | None:
        """None if nothing usable is left."""
        drawn = self._agreed(attachments.labels)
        if attachments.labels and drawn is None:
            return None
        is_boxed = bool(drawn and drawn.tubers)
        surface = instances = None
        if source := attachments.images.get(Role.MASK):
            with self.problems.about(source):
                surface = self._read_mask(source, is_boxed)
            if surface is None and not is_boxed:
                return None
        if source := attachments.images.get(Role.INSTANCES):
            with self.problems.about(source):
                instances = self._read_instances(source, surface)
        values = surface.values if surface else None
        regions = values if instances is None else instances
        reading = drawn
        if drawn and is_boxed:
            reading = replace(drawn, tubers=self._outlined(drawn.tubers, values, instances))
        elif regions is not None:
            # CVAT writes an XML file with no object beside the masks that hold the shapes.
            with self.problems.about(self._photo.source):
                reading = Reading(self._parts(regions, connected=instances is None))
        if reading and surface and surface.marks_defects:
            return replace(reading, mask=surface.values, is_painted=True)
        return reading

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
        frame = self._frame(labels.size, labels.size_shows_turn)
        regions, unread = regions_of(labels, frame)
        drawn = sort_out(regions, self._vocabulary)
        set_aside = [*unread, *drawn.set_aside]
        if set_aside and not (drawn.tubers or drawn.spots):
            raise BadFileError(set_aside[0])
        if drawn.spots and not drawn.tubers:
            raise BadFileError(f"has spots but no whole tuber in {self._photo.source}; draw each tuber too")
        for why in set_aside:
            self.problems.add(source, Kind.BOX, why)
        for doubt in (*labels.doubts, *doubts_about(drawn.tubers)):
            self._suspect(f"{source}: {doubt}")
        if overrunning(labels.shapes, (1, 1) if labels.relative else frame.size):
            self._suspect(
                f"a shape in {source} reaches past the photo, and is cut; was it drawn at another size or turn?"
            )
        tubers = []
        for region in drawn.tubers:
            with self.problems.about(source):
                tubers.append(Tuber(region.box, self._vocabulary.class_of(region.name), region.outline()))
        return self._with_spots(tubers, drawn, source) if drawn.spots else Reading(tubers)

    def _with_spots(self, tubers: list[Tuber], drawn: Drawn, source: str) -> Reading:
        mask = np.zeros((self._photo.height, self._photo.width), np.uint8)
        for spot in drawn.spots:
            crop(mask, spot.window)[spot.pixels] = self._vocabulary.mask_value(spot.name)
        owners: dict[int, tuple[int, int]] = {}
        for spot_at, tuber_at in neighbours(drawn.spots, drawn.tubers):
            claim = shared_area(drawn.spots[spot_at], drawn.tubers[tuber_at].filled), tuber_at
            owners[spot_at] = max(claim, owners.get(spot_at, claim))
        if len(owners) < len(drawn.spots):
            self._suspect(f"a defect in {source} lies on no tuber; draw its tuber, or add its name to convert.classes")
        return Reading(tubers, mask, frozenset(tuber_at for _, tuber_at in owners.values()))

    def _read_mask(self, source: str, is_boxed: bool) -> Surface:
        surface = read_surface(self._batch, source, self._survey, self._vocabulary)
        values = self._frame(size_of(surface.values)).upright_mask(surface.values)
        if not is_boxed and values.any() and not (values == SOUND).any():
            raise BadFileError(
                "marks defects but no tuber around them; draw boxes too, or add the name of the label that is "
                "sound surface to convert.surface in params.yaml"
            )
        return replace(surface, values=values)

    def _read_instances(self, source: str, surface: Surface | None) -> Array:
        pixels = mask_pixels.decode(self._batch.folder / source)
        empty = [0, VOID]
        if pixels.is_painted:
            empty = [index for index, colour in pixels.colours.items() if colour == mask_pixels.BLACK]
        numbered = np.where(np.isin(pixels.indices, empty), 0, pixels.indices.astype(np.int32) + 1)
        instances = self._frame(size_of(numbered)).upright_mask(numbered)
        return with_spots_joined(instances, surface.values) if surface else instances

    def _parts(self, regions: Array, connected: bool) -> list[Tuber]:
        parts = parts_of(regions, connected)
        if connected and any(outline and has_waist(outline) for _, outline in parts):
            message = "one part of its mask may be several touching tubers; draw boxes, or add an instance mask"
            self.problems.add(self._photo.source, Kind.TOUCHING, message)
        return [Tuber(box, self._vocabulary.plain_class(), outline) for box, outline in parts]

    def _outlined(self, tubers: list[Tuber], surface: Array | None, instances: Array | None) -> list[Tuber]:
        boxes = [tuber.box for tuber in tubers]
        drawn = [] if instances is None else [outline for _, outline in parts_of(instances, connected=False)]
        # A mask with no sound surface marks defects only, and its outlines come from matting.
        whole = surface if surface is not None and (surface == SOUND).any() else None
        outlined = []
        for tuber in tubers:
            outline = tuber.outline or fitting(tuber.box, drawn)
            if outline is None and whole is not None:
                outline = outline_in(tuber.box, boxes, whole)
            outlined.append(replace(tuber, outline=outline))
        if whole is not None and _has_tuber_outside(boxes, whole):
            self._suspect("its mask shows a tuber that has no box, and so is left out; draw one")
        return outlined

    def _frame(self, declared: Size | None, size_shows_turn: bool = True) -> Frame:
        drawn_on = self._batch.settings.drawn_on
        frame = frame_of(self._photo, declared, drawn_on, size_shows_turn)
        if frame.guessed:
            setting = f"convert.batches.{self._batch.folder.name}.drawn_on"
            message = f"has an EXIF rotation; its labels are taken as drawn on the {drawn_on} picture ({setting})"
            self.problems.add(self._photo.source, Kind.ROTATED, message)
        return frame

    def _suspect(self, why: str) -> None:
        self.problems.add(self._photo.source, Kind.SUSPECT, why)


def _has_tuber_outside(boxes: Sequence[Box], surface: Array) -> bool:
    shown = boxes_of_parts(surface)
    return bool((overlap(shown, boxes).sum(1) < _BOXED * area(shown)).any())


def _same(first: list[Tuber], second: list[Tuber]) -> bool:
    if len(first) != len(second) or first is second or not first:
        return len(first) == len(second)
    differ = np.array(
        [[a.label != b.label or np.abs(np.subtract(a.box, b.box)).max() > _AGREE for b in second] for a in first]
    )
    return not differ[linear_sum_assignment(differ)].any()
