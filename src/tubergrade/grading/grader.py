"""Detection, measure and grade the tubers in a photo."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal

import cv2
import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import Box, Outline
from tubergrade.core.images import Array, Size, size_of
from tubergrade.core.samples import FIRST_DEFECT
from tubergrade.grading.rules import Grade, Rules
from tubergrade.inference.cards import Card
from tubergrade.inference.detector import Detection, Detector
from tubergrade.inference.segmenter import Segmenter, TuberMask

NO_RATIO = "no damage ratio: the model was trained without defect masks"
_EDGE = 0.003  # of the photo's longer side: a box this near the frame is cut by it


class ModelCard(Card, frozen=True):
    file: ClassVar[str] = "model.json"
    version: int
    dataset: str  # the hash of the data that it was trained and scored on
    rules: Rules


@dataclass(frozen=True)
class GradedTuber:
    """Coordinates are in the photo's pixels. Where defects cannot be measured, their figures are None or empty."""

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
    surface: TuberMask


class Grader:
    """One model, ready to grade. Several threads may share it."""

    def __init__(self, card: ModelCard, detector: Detector, segmenter: Segmenter) -> None:
        self.card, self.detector, self.segmenter = card, detector, segmenter

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        rules: Rules | None = None,
        many: bool = False,
        outlines: Literal["network", "matting"] = "network",
    ) -> "Grader":
        """Open a folder from `tubergrade export model`. Set `many` if several threads will grade at once."""
        if outlines not in ("network", "matting"):
            raise TubergradeError(f"outlines come from 'network' or 'matting', not {outlines!r}")
        path = Path(folder)
        card = ModelCard.read(path)
        card = card.model_copy(update={"rules": rules or card.rules})
        grader = cls(
            card, Detector(path, many), Segmenter(path, many, _matted_outline if outlines == "matting" else None)
        )
        card.rules.require_known(grader.classes, grader.defects)
        return grader

    @property
    def classes(self) -> list[str]:
        return self.detector.card.classes

    @property
    def defects(self) -> list[str]:
        return self.segmenter.card.defects

    def grade(self, rgb: Array, confidence: float | None = None) -> list[GradedTuber]:
        """The tubers in a uint8 RGB array (H, W, 3), surest first. `confidence` overrides the model's threshold."""
        if not (isinstance(rgb, np.ndarray) and rgb.dtype == np.uint8 and rgb.shape[2:] == (3,) and rgb.size):
            given = f"{rgb.dtype} {rgb.shape}" if isinstance(rgb, np.ndarray) else type(rgb).__name__
            raise TubergradeError(f"grading needs a uint8 RGB array of shape (height, width, 3), not {given}")
        finds = self.detector.detect(rgb, confidence)
        surfaces = self.segmenter.segment(rgb, [find.box for find in finds])
        return [self._graded(find, surface, size_of(rgb)) for find, surface in zip(finds, surfaces, strict=True)]

    def warm_up(self, size: Size) -> None:
        """Compile the networks now, rather than on a camera's first frames."""
        self.detector.detect(blank := np.zeros((max(size[1], 8), max(size[0], 8), 3), np.uint8))
        self.segmenter.segment(blank, [(2, 2, 6, 6)])

    def doubted(self, tuber: GradedTuber, doubt: str) -> GradedTuber:
        grade, reason = self._judge(tuber.label, tuber.shares, doubt)
        return replace(tuber, grade=grade, reason=reason, review=doubt)

    def _graded(self, find: Detection, surface: TuberMask, size: Size) -> GradedTuber:
        area, outline = int(np.count_nonzero(surface.marks)), surface.outline
        measured, highest = bool(self.defects and area), int(surface.marks.max())
        kinds = enumerate(self.defects if measured else (), FIRST_DEFECT)
        counts = {kind: value <= highest and int(np.count_nonzero(surface.marks == value)) for value, kind in kinds}
        defect, shares = sum(counts.values()) if measured else None, {kind: n / area for kind, n in counts.items()}
        points = np.array(outline, np.float32).reshape(-1, 2) if surface.edge is None else surface.edge
        sides = np.add(cv2.minAreaRect(points)[1], 1) if outline else [0, 0]
        cut = any(cut_sides(find.box, size))
        doubt = self._doubt(find, area, cut)
        grade, reason = self._judge(find.label, shares, doubt)
        return GradedTuber(
            box=find.box,
            label=find.label,
            confidence=find.confidence,
            area_px=area,
            defect_px=defect,
            damage_ratio=None if defect is None else defect / area,
            shares=shares,
            length_px=float(max(sides)),
            width_px=float(min(sides)),
            grade=grade,
            reason=reason,
            review=doubt,
            cut=cut,
            outline=outline,
            surface=surface,
        )

    def _judge(self, label: str, shares: dict[str, float], doubt: str | None) -> tuple[Grade, str]:
        grade, reason = self.card.rules.judge(label, shares, doubt)
        return grade, reason if self.defects else f"{reason}; {NO_RATIO}"

    def _doubt(self, find: Detection, area: int, cut: bool) -> str | None:
        if len(self.classes) == 1 and not self.defects:
            return "the model knows one class and no defect, so it cannot tell a sound tuber"
        if not area:
            return "its outline was not found"
        if cut:
            return "it is cut by the edge of the photo"
        if find.confidence < self.detector.card.confidence or find.certainty < self.card.rules.min_certainty:
            return "the model is unsure of it"
        return None


def cut_sides(box: Box, size: Size) -> list[bool]:
    """Left, top, right and bottom."""
    return [room <= _EDGE * max(size) for room in (box[0], box[1], size[0] - box[2], size[1] - box[3])]


def _matted_outline(rgb: Array, box: Box) -> Outline | None:
    from tubergrade.matting.pyramid import outline_of
    from tubergrade.matting.settings import MatteSettings

    with suppress(TubergradeError):
        return outline_of(rgb, box, MatteSettings().tuber_side)
    return None
