"""A detector's scores: COCO's mean average precision, and precision, recall and confusion at one threshold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tubergrade.core.geometry import iou
from tubergrade.core.images import Array

_IOUS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
_MOST = 100  # boxes of one class in one photo that count, as in COCO


@dataclass(frozen=True)
class Boxes:
    """One photo's boxes, surest first."""

    corners: Array
    classes: Array
    scores: Array

    def __getitem__(self, chosen: Any) -> Boxes:
        return Boxes(self.corners[chosen], self.classes[chosen], self.scores[chosen])

    def __len__(self) -> int:
        return len(self.scores)

    def surest_first(self) -> Boxes:
        return self[np.argsort(-self.scores, kind="stable")]


Pair = tuple[Boxes, Boxes]  # found, true


def match(overlaps: Array, threshold: float = 0.5) -> Array:
    """For each found box in turn, the true one that it overlaps most among those still free, or -1."""
    partners, overlaps = np.full(len(overlaps), -1), overlaps.copy()
    for row in np.flatnonzero(overlaps.max(1, initial=0) >= threshold):
        best = overlaps[row].argmax()
        if overlaps[row, best] >= threshold:
            partners[row], overlaps[:, best] = best, -1
    return partners


class Ranking:
    """One class's boxes in all photos, surest first."""

    def __init__(self, pairs: Sequence[Pair], label: int) -> None:
        of_class = [(found[found.classes == label][:_MOST], true[true.classes == label]) for found, true in pairs]
        self._true = np.array([len(true) for _, true in of_class])
        self._order = np.argsort(-np.concatenate([found.scores for found, _ in of_class]), kind="stable")
        self._photos = np.repeat(np.arange(len(of_class)), [len(found) for found, _ in of_class])[self._order]
        self._overlaps = [iou(found.corners, true.corners) for found, true in of_class]
        self._hits: dict[float, Array] = {}  # their ranks, by IoU

    def curves(self, weights: Array, thresholds: Iterable[float] = _IOUS) -> Array | None:
        """Precision at 101 recalls for each IoU, with each photo counted `weights` times. None if it is absent."""
        if not (total := weights @ self._true):
            return None
        counts = weights[self._photos]
        so_far, curves = counts.cumsum(), []
        for ranks in map(self._ranks_of_hits, thresholds):
            hits = counts[ranks].cumsum()
            precision = np.append(hits / np.maximum(so_far[ranks], 1), 0)
            curves.append(np.maximum.accumulate(precision[::-1])[::-1][np.searchsorted(hits / total, _RECALLS)])
        return np.array(curves)

    def _ranks_of_hits(self, threshold: float) -> Array:
        if threshold not in self._hits:
            hits = np.concatenate([match(overlaps, threshold) >= 0 for overlaps in self._overlaps])
            self._hits[threshold] = np.flatnonzero(hits[self._order])
        return self._hits[threshold]


def precision_curves(pairs: Sequence[Pair], label: int) -> Array | None:
    """One class's, for each IoU from 0.5 to 0.95."""
    return Ranking(pairs, label).curves(np.ones(len(pairs)))


class Rankings:
    """Every class's boxes."""

    def __init__(self, pairs: Sequence[Pair], classes: int) -> None:
        self._rankings = [Ranking(pairs, label) for label in range(classes)]

    def map50(self, weights: Array) -> float:
        """Give the mean average precision at IoU 0.5, over the classes that the photos hold."""
        curves = [ranking.curves(weights, [0.5]) for ranking in self._rankings]
        present = [curve for curve in curves if curve is not None]
        return float(np.mean(present)) if present else 0


def confusion(pairs: Sequence[Pair], classes: int) -> Array:
    """True classes by found classes. The last row is boxes on no tuber, and the last column is missed tubers."""
    counts = np.zeros((classes + 1, classes + 1), int)
    for found, true in pairs:
        partners = match(iou(found.corners, true.corners))
        np.add.at(counts, (np.append(true.classes, classes)[partners], found.classes), 1)
        np.add.at(counts[:, classes], np.delete(true.classes, partners[partners >= 0]), 1)
    return counts


def precision_recall_f1(counts: Array) -> Array:
    """Three rows with a column for each class. Recall is the paper's recognition rate."""
    right, found, true = counts.diagonal()[:-1], counts.sum(0)[:-1], counts.sum(1)[:-1]
    return np.array([right / found.clip(1), right / true.clip(1), 2 * right / (found + true).clip(1)])


def best_threshold(pairs: Sequence[Pair]) -> float:
    """The confidence with the best F1 at finding tubers, whatever their class: a missed tuber gets no grade at all."""
    scores = np.concatenate([found.scores for found, _ in pairs])
    hits = np.concatenate([match(iou(found.corners, true.corners)) >= 0 for found, true in pairs])
    total = sum(len(true) for _, true in pairs)
    thresholds = np.arange(1, 96) / 100
    f1 = np.array([2 * hits[scores >= t].sum() / max(1, (scores >= t).sum() + total) for t in thresholds])
    # The middle of a plateau is the furthest from both kinds of mistake.
    plateau = thresholds[f1 >= f1.max() - 0.002]
    return float(plateau[len(plateau) // 2])
