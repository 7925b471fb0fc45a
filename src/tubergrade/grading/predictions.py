"""Predictions as label files for a person to correct, beside copies of their photos: a batch, ready to add."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.core.geometry import Outline, outline_along, simplify
from tubergrade.core.images import Array, size_of
from tubergrade.core.samples import FIRST_DEFECT, Sample, Tuber
from tubergrade.datasets.export import copy_photo
from tubergrade.datasets.formats import labelme, voc, yolo
from tubergrade.datasets.formats.legends import PREDICTED_CLASSES
from tubergrade.grading.grader import GradedTuber, Grader
from tubergrade.grading.inputs import Photo
from tubergrade.grading.out_folder import LABELS, TO_REVIEW
from tubergrade.inference.candidates import Candidates
from tubergrade.reporting.tables import spreadsheet

_SUFFIXES = {"voc": ".xml", "yolo": ".txt", "labelme": ".json"}
_NEAR_MISS = 0.5  # of the threshold


class Predictions:
    def __init__(self, grader: Grader, out: Path, form: str) -> None:
        self._grader, self._out, self._form = grader, out, form
        self._doubts: list[tuple[float, str, str, str]] = []
        self.kept: list[str] = []
        names, listed = out / LABELS / "classes.txt", "".join(f"{name}\n" for name in grader.classes)
        if form == "yolo" and names.exists() and names.read_bytes().split() != listed.encode().split():
            raise TubergradeError(f"{names} lists other classes than this model's; choose another --out")
        if not names.exists():
            write_text(names, listed)
        if form == "yolo":
            write_text(names.with_name(PREDICTED_CLASSES), listed)

    def write(self, photo: Photo, rgb: Array, tubers: Sequence[GradedTuber], candidates: Candidates) -> None:
        """Write a photo's labels, unless it has some of any format, or a photo of its name lies here."""
        folder = self._out / LABELS
        here = [folder / f"{photo.stem}{suffix}" for suffix in (*_SUFFIXES.values(), ".jpg", ".png")]
        if any(map(Path.exists, [*here, *map(photo.path.with_suffix, _SUFFIXES.values())])):
            return self.kept.append(photo.name)
        name = copy_photo(photo.path, folder, photo.stem)
        found = tuple(Tuber(tuber.box, tuber.label, simplify(tuber.outline)) for tuber in tubers)
        sample = Sample("", name, Path(name), "", size_of(rgb), found, verified=False)
        if self._form == "labelme":
            text = labelme.write_prediction(sample, name, [spot for tuber in tubers for spot in self._spots(tuber)])
        else:
            text = voc.write(sample, name) if self._form == "voc" else yolo.write(sample, self._grader.classes)
        # An empty YOLO file could not say that it is unverified.
        if text:
            (folder / f"{photo.stem}{_SUFFIXES[self._form]}").write_bytes(text)
        doubt, reason = max(self._weak_points(rgb, candidates), default=(0.5, "no tuber was found"))
        return self._doubts.append((round(doubt, 3), name, reason, photo.name))

    def write_list(self) -> int:
        """The photos most worth a person's time come first. Returns how many there are."""
        if self._doubts:
            with spreadsheet(self._out / TO_REVIEW, ["image", "doubt", "reason", "source"]) as add:
                for doubt, name, reason, source in sorted(self._doubts, key=lambda row: (-row[0], row[1])):
                    add([name, doubt, reason, source])
        return len(self._doubts)

    def _weak_points(self, rgb: Array, candidates: Candidates) -> Iterator[tuple[float, str]]:
        threshold = self._grader.detector.card.confidence
        for find in self._grader.detector.select(rgb, candidates, _NEAR_MISS * threshold):
            place = f"at ({find.box[0]:.0f}, {find.box[1]:.0f})"
            if find.confidence < threshold:
                yield find.confidence / threshold, f"a tuber may have been missed {place}"
            else:
                yield 1 - find.confidence * find.certainty, f"{find.label} {place} scores {find.confidence:.2f}"

    def _spots(self, tuber: GradedTuber) -> Iterator[tuple[str, Outline]]:
        for value, kind in enumerate(self._grader.defects, FIRST_DEFECT):
            where = (tuber.mask.marks == value).view("uint8")
            for edge in cv2.findContours(where, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                if cv2.contourArea(edge) >= 4:
                    yield kind, simplify(outline_along(edge, tuber.mask.window[:2])) or ()
