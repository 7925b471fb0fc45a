"""Find, measure and grade the tubers in a photo."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import Box, Outline
from tubergrade.core.images import Array, Size, size_of
from tubergrade.core.samples import SOUND
from tubergrade.grading.model_folder import ModelCard, read_model_card
from tubergrade.grading.rules import Grade, Rules
from tubergrade.grading.tuber_grade import Judgement, Observation, doubt_of_looks, grade_tuber, possible_grades
from tubergrade.inference.detector import Detection, Detector
from tubergrade.inference.runtime import for_each_tuber
from tubergrade.inference.segmenter import Outliner, Segmenter, TuberMask

NO_RATIO = "no damage ratio: the model was trained without defect masks"
_EDGE = 0.003  # of the photo's longer side, up to twice its shorter: a box this near the frame is cut by it


@dataclass(frozen=True)
class GradedTuber:
    """One tuber. Coordinates are in the photo's pixels. Where defects cannot be measured, their figures are None."""

    box: Box
    label: str
    confidence: float
    area_px: int
    defect_px: int | None
    damage_ratio: float | None
    shares: dict[str, float]  # of the visible surface, by kind of defect
    length_px: float
    width_px: float
    grade: Grade
    reason: str
    review: str | None  # why a person should look at it, whatever its grade
    cut: bool  # by the edge of the photo
    outline: Outline
    mask: TuberMask


class Grader:
    """One model, ready to grade.

    Example:
        ```python
        for tuber in Grader.load("line-model").grade(rgb):
            print(tuber.box, tuber.label, tuber.damage_ratio, tuber.grade, tuber.reason)
        ```
    """

    def __init__(self, card: ModelCard, detector: Detector, segmenter: Segmenter) -> None:
        self.card = card
        self.detector = detector
        self.segmenter = segmenter

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        rules: Rules | None = None,
        many: bool = False,
        outlines: Literal["network", "matting"] = "network",
    ) -> Grader:
        """Open an exported model.

        Args:
            folder: The folder that `tubergrade export model` wrote.
            rules: Rules to use instead of those that are stored with the model.
            many: Whether several threads will grade at once. Each call then keeps to one core.
            outlines: Whether the segmenter or closed-form matting draws each outline.

        Raises:
            TubergradeError: The folder holds no model that this version reads, or the rules do not fit the model.
        """
        outliner: Outliner | None = None
        if outlines == "matting":
            outliner = _matted_outline
        elif outlines != "network":
            raise TubergradeError(f"outlines come from 'network' or 'matting', not {outlines!r}")
        path = Path(folder)
        card = read_model_card(path)
        if rules is not None:
            card = card.model_copy(update={"rules": rules})
        grader = cls(card, Detector(path, many), Segmenter(path, many, outliner))
        card.rules.require_known(grader.classes, grader.defects)
        return grader

    @property
    def classes(self) -> list[str]:
        """The conditions that the model tells apart."""
        return self.detector.card.classes

    @property
    def defects(self) -> list[str]:
        """The kinds of defect that it measures. There are none if it was trained without defect masks."""
        return self.segmenter.card.defects

    @property
    def possible_grades(self) -> set[Grade]:
        """The grades that it can give at all under its rules."""
        return possible_grades(self.card.rules, self.classes, self.defects)

    def grade(self, rgb: Array, confidence: float | None = None) -> list[GradedTuber]:
        """Grade every tuber in a photo, surest first.

        Args:
            rgb: The upright photo, as a uint8 array of shape (height, width, 3).
            confidence: The lowest score that counts as a tuber. By default, the one chosen on validation.

        Raises:
            TubergradeError: `rgb` is not such an array, or `confidence` is not from 0 to 1.
        """
        _require_photo(rgb)
        if confidence is not None and not 0 <= confidence <= 1:
            raise TubergradeError(f"confidence must be from 0 to 1, not {confidence}")
        return self.grade_detections(rgb, self.detector.detect(rgb, confidence))

    def grade_detections(self, rgb: Array, detections: Sequence[Detection]) -> list[GradedTuber]:
        """Measure and grade tubers that have been found already."""
        masks = self.segmenter.segment_distinct(rgb, [detection.box for detection in detections])

        def graded(position: int) -> GradedTuber:
            first, mask = detections[position], masks[position]
            second = self.detector.by_skin_alone(rgb, first, mask.outline)
            doubt = second.doubt or doubt_of_looks(self.card.rules, first.label, second.label)
            return self._graded(replace(second, doubt=doubt), mask, size_of(rgb))

        return for_each_tuber(graded, list(masks), self.detector.concurrent)

    def warm_up(self, size: Size) -> None:
        """Compile the networks now, rather than on a camera's first frames."""
        blank = np.zeros((max(size[1], 8), max(size[0], 8), 3), np.uint8)
        self.detector.detect(blank)
        self.segmenter.segment(blank, [(2, 2, 6, 6)])

    def doubted(self, tuber: GradedTuber, doubt: str) -> GradedTuber:
        """Grade a tuber again, with a doubt that its own photo did not show."""
        judgement = self._judge(Observation({tuber.label: 1}, tuber.shares, doubt))
        return replace(tuber, grade=judgement.grade, reason=judgement.reason, review=judgement.review)

    def _graded(self, detection: Detection, mask: TuberMask, size: Size) -> GradedTuber:
        area = mask.count(SOUND)
        defect_px, damage_ratio, shares = None, None, {}
        if self.defects and area:
            counts = mask.defect_counts(len(self.defects))
            defect_px = sum(counts)
            damage_ratio = defect_px / area
            shares = {kind: count / area for kind, count in zip(self.defects, counts, strict=True)}
        cut = any(cut_sides(detection.box, size))
        judgement = self._judge(Observation(detection.scores, shares, self._doubt(detection, area, cut)))
        length, width = mask.sides
        return GradedTuber(
            box=detection.box,
            label=detection.label,
            confidence=detection.confidence,
            area_px=area,
            defect_px=defect_px,
            damage_ratio=damage_ratio,
            shares=shares,
            length_px=length,
            width_px=width,
            grade=judgement.grade,
            reason=judgement.reason,
            review=judgement.review,
            cut=cut,
            outline=mask.outline,
            mask=mask,
        )

    def _judge(self, observation: Observation) -> Judgement:
        judgement = grade_tuber(self.card.rules, observation)
        if self.defects or judgement.grade == "foreign":
            return judgement
        return replace(judgement, reason=f"{judgement.reason}; {NO_RATIO}")

    def _doubt(self, detection: Detection, area: int, cut: bool) -> str | None:
        rules = self.card.rules
        if rules.grade_of(detection.label) != "foreign" and not rules.can_tell_sound(self.classes, self.defects):
            return "the model knows one class and no defect, so it cannot tell a sound tuber"
        if not area:
            return "its outline was not found"
        if cut:
            return "it is cut by the edge of the photo"
        if detection.confidence < self.detector.card.confidence:
            return "the model is unsure of it"
        return detection.doubt


def cut_sides(box: Box, size: Size) -> list[bool]:
    """Say whether the photo's left, top, right and bottom edges cut this box."""
    rooms = (box[0], box[1], size[0] - box[2], size[1] - box[3])
    # A panorama's length says nothing of how exact a box is.
    side = min(max(size), 2 * min(size))
    return [room <= _EDGE * side for room in rooms]


def _require_photo(rgb: object) -> None:
    if not isinstance(rgb, np.ndarray):
        given = type(rgb).__name__
    elif rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
        given = f"{rgb.dtype} {rgb.shape}"
    else:
        return
    raise TubergradeError(f"grading needs a uint8 RGB array of shape (height, width, 3), not {given}")


def _matted_outline(rgb: Array, box: Box) -> Outline | None:
    # Only now, since Numba takes a while to import.
    from tubergrade.matting.pyramid import outline_of
    from tubergrade.matting.settings import MatteSettings

    try:
        return outline_of(rgb, box, MatteSettings().tuber_side)
    except TubergradeError:
        return None
