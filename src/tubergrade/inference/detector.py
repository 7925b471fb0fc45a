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

    def merged(self, threshold: float = FLOOR) -> "Candidates":
        """One for each tuber, surest first. The proposals that agree on a tuber vote on its box."""
        best = self.scores.max(1)
        kept = suppress(self.boxes, best, threshold)
        votes = (iou(self.boxes[kept], self.boxes) >= _SAME_TUBER) * best**2
        return Candidates(votes @ self.boxes / votes.sum(1, keepdims=True), self.scores[kept])


@dataclass(frozen=True)
class Detection:
    box: Box
    label: str
    confidence: float
    certainty: float  # this class's share of all the classes' scores


def suppress(boxes: Array, scores: Array, threshold: float) -> Array:
    """The positions of the boxes that no better one overlaps, best first."""
    corners_and_sizes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.asarray(cv2.dnn.NMSBoxes(corners_and_sizes, scores, threshold, _SAME_TUBER), int)


def network_input(rgb: Array, side: int) -> tuple[Array, Array]:
    """The photo shrunk and padded, and what scales a box in it back to the photo."""
    small = fit(rgb, side)
    height, width = small.shape[:2]
    padded = cv2.copyMakeBorder(small, 0, -height % _STEP, 0, -width % _STEP, cv2.BORDER_CONSTANT, value=_GREY)
    return padded, np.tile(np.divide(size_of(rgb), size_of(small)), 2)


class Detector:
    def __init__(self, folder: Path, concurrent: bool = False) -> None:
        self.card = DetectorCard.read(folder)
        self.network = Network(folder / NETWORK, concurrent)

    def propose(self, rgb: Array) -> Candidates:
        padded, scale = network_input(rgb, self.card.image_size)
        rows = self.network(padded)
        rows = rows[rows[:, 4:].max(1) >= FLOOR]
        boxes = (rows[:, :4] * scale).clip(0, size_of(rgb) * 2)
        inside = (boxes[:, 2:] - boxes[:, :2]).min(1) >= 2
        return Candidates(boxes[inside], rows[inside, 4:])

    def detect(self, rgb: Array, confidence: float | None = None) -> list[Detection]:
        merged = self.propose(rgb).merged(self.card.confidence if confidence is None else confidence)
        return [
            Detection(
                bounds(box.round(1)), self.card.classes[own.argmax()], float(own.max()), float(own.max() / own.sum())
            )
            for box, own in zip(merged.boxes, merged.scores, strict=True)
        ]
