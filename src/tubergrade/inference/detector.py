"""An exported detector: from a photo to one box and one class for each tuber."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tubergrade.core.geometry import Box, Outline, bounds, box_crop, fill
from tubergrade.core.images import Array, Size, fit, size_of
from tubergrade.inference.candidates import FLOOR, Candidates
from tubergrade.inference.cards import CLASSIFIER, DetectorCard
from tubergrade.inference.familiarity import sharpness_of
from tubergrade.inference.runtime import Network, for_each_tuber
from tubergrade.inference.zoom import side_for, without_groups, zoom_in

NETWORK = "detector.onnx"
_STEP = 32  # a network's input comes in multiples of this
_GREY = (114, 114, 114)  # what training pads with
_CLASSED_FROM = 0.03  # the lowest score that is worth a pass of the classifier
_CLEAR_LEAD = 0.5
_BLANK = np.uint8(128)


@dataclass(frozen=True)
class Detection:
    """One tuber's box, and the score of each class."""

    box: Box
    confidence: float  # that it is a tuber; where one network also classes it, its best class's score
    scores: dict[str, float]
    doubt: str | None = None  # why the model is no judge of it

    @property
    def label(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)

    @property
    def certainty(self) -> float:
        """The best class's share of all the classes' scores."""
        return max(self.scores.values()) / sum(self.scores.values())

    @property
    def lead(self) -> float:
        """By how much the best class's share is more than the next one's."""
        best, second = sorted([0, *self.scores.values()], reverse=True)[:2]
        return (best - second) / sum(self.scores.values())


@dataclass(frozen=True)
class CloseLook:
    """What the classifier makes of one tuber."""

    shares: Array | float = 1  # of its score, for each class
    strangeness: float = 0  # how far its features are from those of the training tubers


def network_input(rgb: Array, side: int) -> tuple[Array, Array]:
    """Shrink and pad a photo. Also gives the factors that scale a box in it back to the photo."""
    small = fit(rgb, side)
    height, width = small.shape[:2]
    padded = cv2.copyMakeBorder(small, 0, -height % _STEP, 0, -width % _STEP, cv2.BORDER_CONSTANT, value=_GREY)
    return padded, np.tile(np.divide(size_of(rgb), size_of(small)), 2)


def _skin_alone(rgb: Array, outline: Outline, margin: float, side: int) -> Array:
    """Frame a tuber by its outline, on plain grey. Its rim goes too, where the table shows through."""
    pixels, (x0, y0, x1, y1) = box_crop(rgb, bounds(outline), margin, side)
    points = (np.reshape(outline, (-1, 2)) - (x0, y0)) * side / (x1 - x0, y1 - y0)
    inside = cv2.erode(fill(points, (0, 0, side, side)).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.where(inside[..., None], pixels, _BLANK)


class Detector:
    """Finds the tubers in a photo.

    Args:
        folder: Holds `detector.json`, `detector.onnx` and, if that gives no classes, `classifier.onnx`.
        concurrent: Whether several threads will call it at once.
    """

    def __init__(self, folder: Path, concurrent: bool = False) -> None:
        self.folder = folder
        self.card = DetectorCard.read(folder)
        self.network = Network(folder / NETWORK, concurrent)
        self.concurrent = concurrent
        self._known_side: int | None = None
        self.classifier = None
        if self.card.crop_size:
            self.classifier = Network(folder / CLASSIFIER, concurrent=True, exact=False)

    def for_tubers_of(self, length: float, size: Size) -> Detector:
        """Give a copy that begins at the scale for tubers of this length, and does not search an empty frame."""
        fixed = copy(self)
        fixed._known_side = side_for(length, self.card.image_size, max(size))
        return fixed

    def detect(self, rgb: Array, confidence: float | None = None) -> list[Detection]:
        """Find each tuber, surest first. `confidence` replaces the threshold that was chosen on validation."""
        return self.select(rgb, self.propose(rgb), confidence)

    def propose(self, rgb: Array) -> Candidates:
        """Look for tubers. `select` can then cut the candidates at any threshold."""
        if self.card.zooms:
            side = self._known_side or self.card.image_size
            found = zoom_in(partial(self._look, rgb), side, max(size_of(rgb)), search=not self._known_side)
            return without_groups(found)
        return self._look(rgb, self.card.image_size)

    def select(self, rgb: Array, candidates: Candidates, confidence: float | None = None) -> list[Detection]:
        """Merge the candidates into one detection for each tuber, with its classes' scores."""
        if confidence is None:
            confidence = self.card.confidence
        return self.examine(rgb, candidates.merged(confidence))

    def examine(self, rgb: Array, merged: Candidates) -> list[Detection]:
        """Class each of these tubers, and check whether the model is a judge of it."""

        def detection(position: int) -> Detection:
            box, scores = bounds(merged.boxes[position]), merged.scores[position]
            look = self.look_at(rgb, box)
            by_class = dict(zip(self.card.classes, (scores * look.shares).tolist(), strict=True))
            doubt = self.card.familiar.doubt(sharpness_of(rgb, box), look.strangeness)
            return Detection(bounds(np.round(box, 1)), float(scores.max()), by_class, doubt)

        return for_each_tuber(detection, range(len(merged)), self.concurrent)

    def by_skin_alone(self, rgb: Array, detection: Detection, outline: Outline) -> Detection:
        """Class a tuber again with all around its outline blanked, if two classes were close.

        The table and the neighbours sway the scores a little. A clear lead stands, since it may be for a sprout.
        """
        if self.classifier is None or not outline or detection.lead >= _CLEAR_LEAD:
            return detection
        shares = self.classifier(_skin_alone(rgb, outline, self.card.crop_margin, self.card.crop_size))[:-1]
        scores = (detection.confidence * shares).tolist()
        return replace(detection, scores=dict(zip(self.card.classes, scores, strict=True)))

    def classed(self, rgb: Array, merged: Candidates) -> Candidates:
        """Share each tuber's score out among the classes, by its own crop, unless it has classes already."""
        if self.classifier is None:
            return merged
        shares = np.array([self.look_at(rgb, bounds(box)).shares for box in merged.boxes])
        return Candidates(merged.boxes, merged.scores * shares.reshape(len(merged), len(self.card.classes)))

    def look_at(self, rgb: Array, box: Box) -> CloseLook:
        if self.classifier is None:
            return CloseLook()
        answer = self.classifier(box_crop(rgb, box, self.card.crop_margin, self.card.crop_size)[0])
        return CloseLook(answer[:-1], float(answer[-1]))

    def _look(self, rgb: Array, side: int) -> Candidates:
        padded, scale = network_input(rgb, side)
        rows = self.network(padded)
        floor = _CLASSED_FROM if self.classifier else FLOOR
        rows = rows[rows[:, 4:].max(1) >= floor]
        boxes = (rows[:, :4] * scale).clip(0, size_of(rgb) * 2)
        inside = (boxes[:, 2:] - boxes[:, :2]).min(1) >= 2
        return Candidates(boxes[inside], rows[inside, 4:])
