"""Find, measure and grade the tubers in a photo."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from tubergrade.datasets.samples import FIRST_DEFECT, SOUND
from tubergrade.errors import TubergradeError
from tubergrade.geometry import Box, Outline, trace
from tubergrade.grading.cards import Card
from tubergrade.grading.finder import Find, Finder
from tubergrade.grading.rules import Grade, Rules
from tubergrade.grading.surveyor import Surface, Surveyor
from tubergrade.images import Array, Size, size_of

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
    outline: Outline
    surface: Surface


class Grader:
    """One model, ready to grade. Several threads may share it."""

    def __init__(self, card: ModelCard, finder: Finder, surveyor: Surveyor) -> None:
        self.card, self.finder, self.surveyor = card, finder, surveyor

    @classmethod
    def load(cls, folder: str | os.PathLike[str], rules: Rules | None = None, many: bool = False) -> "Grader":
        """Open a folder from `tubergrade export model`. Set `many` if several threads will grade at once."""
        path = Path(folder)
        card = ModelCard.read(path)
        return cls(card.model_copy(update={"rules": rules or card.rules}), Finder(path, many), Surveyor(path, many))

    @property
    def classes(self) -> list[str]:
        return self.finder.card.classes

    @property
    def defects(self) -> list[str]:
        return self.surveyor.card.defects

    def grade(self, rgb: Array, confidence: float | None = None) -> list[GradedTuber]:
        """The tubers in a uint8 RGB array (H, W, 3), surest first. `confidence` overrides the model's threshold."""
        if not (isinstance(rgb, np.ndarray) and rgb.dtype == np.uint8 and rgb.shape[2:] == (3,) and rgb.size):
            given = f"{rgb.dtype} {rgb.shape}" if isinstance(rgb, np.ndarray) else type(rgb).__name__
            raise TubergradeError(f"grading needs a uint8 RGB array of shape (height, width, 3), not {given}")
        finds = self.finder.find(rgb, confidence)
        surfaces = self.surveyor.survey(rgb, [find.box for find in finds])
        return [self._graded(find, surface, size_of(rgb)) for find, surface in zip(finds, surfaces, strict=True)]

    def _graded(self, find: Find, surface: Surface, size: Size) -> GradedTuber:
        counts = cv2.calcHist([surface.marks], [0], None, [256], [0, 256]).ravel().astype(int).tolist()
        area, outline = sum(counts[SOUND:]), trace(surface.marks, surface.window[:2]) or ()
        measured = bool(self.defects and area)
        defect = sum(counts[FIRST_DEFECT:]) if measured else None
        shares = {kind: counts[value] / area for value, kind in enumerate(self.defects, FIRST_DEFECT) if measured}
        sides = np.add(cv2.minAreaRect(np.reshape(outline, (-1, 2)).astype(np.float32))[1], 1) if outline else [0, 0]
        grade, reason = self.card.rules.judge(find.label, shares, self._doubt(find, area, size))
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
            reason=reason if self.defects else f"{reason}; {NO_RATIO}",
            outline=outline,
            surface=surface,
        )

    def _doubt(self, find: Find, area: int, size: Size) -> str | None:
        x0, y0, x1, y1 = find.box
        if len(self.classes) == 1 and not self.defects:
            return "the model knows one class and no defect, so it cannot tell a sound tuber"
        if not area:
            return "its outline was not found"
        if min(x0, y0, size[0] - x1, size[1] - y1) <= _EDGE * max(size):
            return "it is cut by the edge of the photo"
        if find.confidence < self.finder.card.confidence or find.certainty < self.card.rules.min_certainty:
            return "the model is unsure of it"
        return None
