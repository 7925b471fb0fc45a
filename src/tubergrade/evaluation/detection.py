"""Score an exported detector on labelled photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tubergrade.core.geometry import bounds, iou
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample
from tubergrade.evaluation import box_metrics as metrics
from tubergrade.evaluation.box_metrics import Boxes
from tubergrade.inference.candidates import FLOOR, Candidates, suppress
from tubergrade.inference.cards import DetectorCard
from tubergrade.inference.detector import Detector
from tubergrade.reporting.drawing import PALETTE, WHITE, Mark, draw


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    true: Boxes
    by_class: Boxes  # each class on its own, as detectors are usually scored
    graded: Boxes  # one class a tuber, as `grade` gives them, at any confidence
    found: Boxes  # the same, scored by how surely each is a tuber at all

    def kept(self, card: DetectorCard) -> metrics.Pair:
        return self.found[self.found.scores >= card.confidence], self.true

    def mistakes(self, card: DetectorCard) -> int:
        counts = metrics.confusion([self.kept(card)], len(card.classes))
        return int(counts.sum() - counts.trace())


def detect(detector: Detector, samples: Sequence[Sample], classes: Sequence[str] = ()) -> list[Outcome]:
    """`classes` are the detector's, then any others that the photos hold."""

    def outcome(sample: Sample) -> Outcome:
        rgb = read_rgb(sample.image)
        candidates = detector.propose(rgb)
        labels = np.array([(classes or detector.card.classes).index(tuber.label) for tuber in sample.tubers], int)
        merged = candidates.merged()
        classed = detector.classed(rgb, merged)
        return Outcome(
            sample=sample,
            true=Boxes(sample.boxes, labels, np.ones(len(labels))),
            by_class=_by_class(classed if detector.classifier else candidates),
            graded=Boxes(merged.boxes, classed.scores.argmax(1), classed.scores.max(1)).surest_first(),
            found=Boxes(merged.boxes, classed.scores.argmax(1), merged.scores.max(1)),
        )

    return list(each(outcome, samples, "detect"))


def _by_class(candidates: Candidates) -> Boxes:
    kept = [suppress(candidates.boxes, scores, FLOOR) for scores in candidates.scores.T]
    rows, labels = np.concatenate(kept), np.repeat(np.arange(len(kept)), list(map(len, kept)))
    return Boxes(candidates.boxes[rows], labels, candidates.scores[rows, labels]).surest_first()


class ClassScores:
    """A detector's scores for each class, kept photo by photo so that they can be resampled."""

    NAMES = ("mAP50", "mAP50-95", "precision", "recall", "F1")

    def __init__(self, outcomes: Sequence[Outcome], card: DetectorCard) -> None:
        pairs = [(outcome.by_class, outcome.true) for outcome in outcomes]
        self._rankings = {name: metrics.Ranking(pairs, label) for label, name in enumerate(card.classes)}
        confusions = [metrics.confusion([outcome.kept(card)], len(card.classes)) for outcome in outcomes]
        self.confusions = np.stack(confusions, -1).astype(float)

    def at(self, weights: Array) -> dict[str, dict[str, float]]:
        """Score the classes that the photos hold, with each photo counted as many times as its weight."""
        at_threshold = metrics.precision_recall_f1(self.confusions @ weights)
        classes = {}
        for label, (name, ranking) in enumerate(self._rankings.items()):
            curves = ranking.curves(weights)
            if curves is not None:
                values = [curves[0].mean(), curves.mean(), *at_threshold[:, label]]
                classes[name] = dict(zip(self.NAMES, values, strict=True))
        return classes


def mean_over(classes: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    if not classes:
        return {}
    return {name: float(np.mean([scores[name] for scores in classes.values()])) for name in ClassScores.NAMES}


def figures(outcomes: Sequence[Outcome], card: DetectorCard) -> dict[str, Any]:
    scores, once_each = ClassScores(outcomes, card), np.ones(len(outcomes))
    classes, counts = scores.at(once_each), scores.confusions @ once_each
    graded = metrics.Rankings([(outcome.graded, outcome.true) for outcome in outcomes], len(card.classes))
    return {
        **mean_over(classes),
        "graded_mAP50": graded.map50(once_each),
        "tubers_found": counts[:-1, :-1].sum() / max(counts[:-1].sum(), 1),
        "photos": len(outcomes),
        "classes": classes,
    }


def draw_mistakes(outcome: Outcome, card: DetectorCard, side: int) -> Array:
    """Right boxes in green, wrong ones in red, and missed tubers in white."""
    found, true = outcome.kept(card)
    partners = metrics.match(iou(found.corners, true.corners))
    missed = np.setdiff1d(np.arange(len(true)), partners)
    marks = [Mark(bounds(true.corners[i]), f"missed {card.classes[true.classes[i]]}", WHITE) for i in missed]
    for corners, label, partner in zip(found.corners, found.classes, partners, strict=True):
        truth = card.classes[true.classes[partner]] if partner >= 0 else "nothing"
        right = partner >= 0 and true.classes[partner] == label
        text = "" if right else f"{card.classes[label]}, is {truth}"
        marks.append(Mark(bounds(corners), text, PALETTE[0 if right else 3]))
    return draw(read_rgb(outcome.sample.image), side, marks)
