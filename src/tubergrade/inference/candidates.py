"""The boxes that a network proposes, and how they become one for each tuber."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from tubergrade.core.geometry import area, overlapping
from tubergrade.core.images import Array

FLOOR = 0.001  # the lowest score that is ever reported
SAME_TUBER = 0.55  # the IoU from which two boxes are one tuber


@dataclass(frozen=True)
class Candidates:
    """What the network proposes, many times over for each tuber."""

    boxes: Array  # (N, 4), in the photo's pixels
    scores: Array  # (N, classes)

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(np.vstack([part.boxes for part in parts]), np.vstack([part.scores for part in parts]))

    def __getitem__(self, chosen: Array) -> Candidates:
        return Candidates(self.boxes[chosen], self.scores[chosen])

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def lengths(self) -> Array:
        """The longer side of each box."""
        return (self.boxes[:, 2:] - self.boxes[:, :2]).max(1)

    def merged(self, threshold: float = FLOOR) -> Candidates:
        """Keep one for each tuber, surest first. The proposals that agree on a tuber vote on its box."""
        best = self.scores.max(1)
        kept = suppress(self.boxes, best, threshold)
        tubers, voters, shared = overlapping(self.boxes[kept], self.boxes)
        areas = area(self.boxes)
        agrees = shared >= SAME_TUBER * (areas[kept][tubers] + areas[voters] - shared)
        votes = agrees * best[voters] ** 2
        sums = np.zeros((len(kept), 4))
        np.add.at(sums, tubers, votes[:, None] * self.boxes[voters])
        return Candidates(sums / np.bincount(tubers, votes, len(kept))[:, None], self.scores[kept])


def suppress(boxes: Array, scores: Array, threshold: float) -> Array:
    """Give the positions of the boxes that no better one overlaps, best first."""
    corners_and_sizes = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.asarray(cv2.dnn.NMSBoxes(corners_and_sizes, scores, threshold, SAME_TUBER), int)
