"""An exported detector: from a photo to one box and one class for each tuber."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tubergrade.core.geometry import Box, bounds, iou
from tubergrade.core.images import Array, fit, size_of
from tubergrade.inference.cards import DetectorCard
from tubergrade.inference.runtime import Network

NETWORK = "detector.onnx"
FLOOR = 0.001  # the lowest score that is ever reported
_STEP = 32  # a network's input comes in multiples of this
_GREY = (114, 114, 114)  # what training pads with
_SAME_TUBER = 0.55  # the IoU from which two boxes are one tuber


@dataclass(frozen=True)
class Candidates:
    """What the network proposes, many times over for each tuber."""

    boxes: Array  # (N, 4), in the photo's pixels
    scores: Array  # (N, classes)

    def merged(self, threshold: float = FLOOR) -> Candidates:
        """Keep one for each tuber, surest first. The proposals that agree on a tuber vote on its box."""
        best = self.scores.max(1)
        kept = suppress(self.boxes, best, threshold)
        votes = (iou(self.boxes[kept], self.boxes) >= _SAME_TUBER) * best**2
        return Candidates(votes @ self.boxes / votes.sum(1, keepdims=True), self.scores[kept])


@dataclass(frozen=True)
class Detection:
    """One tuber's box, and the score of each class."""

    box: Box
    scores: dict[str, float]

    @property
    def label(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)

    @property
    def confidence(self) -> float:
        return max(self.scores.values())

    @property
    def certainty(self) -> float:
        """The best class's share of all the classes' scores."""
        return self.confidence / sum(self.scores.values())


def suppress(boxes: Array, scores: Array, threshold: float) -> Array:
    """Give the positions of the boxes that no better one overlaps, best first."""
    corners_and_sizes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.asarray(cv2.dnn.NMSBoxes(corners_and_sizes, scores, threshold, _SAME_TUBER), int)


def network_input(rgb: Array, side: int) -> tuple[Array, Array]:
    """Shrink and pad a photo. Also gives the factors that scale a box in it back to the photo."""
    small = fit(rgb, side)
    height, width = small.shape[:2]
    padded = cv2.copyMakeBorder(small, 0, -height % _STEP, 0, -width % _STEP, cv2.BORDER_CONSTANT, value=_GREY)
    return padded, np.tile(np.divide(size_of(rgb), size_of(small)), 2)


class Detector:
    """Finds the tubers in a photo.

    Args:
        folder: Holds `detector.onnx` and `detector.json`.
        concurrent: Whether several threads will call it at once.
    """

    def __init__(self, folder: Path, concurrent: bool = False) -> None:
        self.folder = folder
        self.card = DetectorCard.read(folder)
        self.network = Network(folder / NETWORK, concurrent)

    def detect(self, rgb: Array, confidence: float | None = None) -> list[Detection]:
        """Find each tuber, surest first. `confidence` replaces the threshold that was chosen on validation."""
        return self.select(self.propose(rgb), confidence)

    def propose(self, rgb: Array) -> Candidates:
        """Run the network once. `select` can then cut its candidates at any threshold."""
        padded, scale = network_input(rgb, self.card.image_size)
        rows = self.network(padded)
        rows = rows[rows[:, 4:].max(1) >= FLOOR]
        boxes = (rows[:, :4] * scale).clip(0, size_of(rgb) * 2)
        inside = (boxes[:, 2:] - boxes[:, :2]).min(1) >= 2
        return Candidates(boxes[inside], rows[inside, 4:])

    def select(self, candidates: Candidates, confidence: float | None = None) -> list[Detection]:
        """Merge the candidates into one detection for each tuber."""
        if confidence is None:
            confidence = self.card.confidence
        merged = candidates.merged(confidence)
        detections = []
        for box, scores in zip(merged.boxes, merged.scores.tolist(), strict=True):
            detections.append(Detection(bounds(box.round(1)), dict(zip(self.card.classes, scores, strict=True))))
        return detections
