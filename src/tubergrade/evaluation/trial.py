"""One model on one set of photos, kept photo by photo so that its scores can be resampled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tubergrade.core.images import Array
from tubergrade.core.samples import FIRST_DEFECT, Sample
from tubergrade.evaluation import box_metrics as metrics
from tubergrade.evaluation.detection import detect
from tubergrade.evaluation.segmentation import Outcome, measure
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter


class Trial:
    def __init__(self, folder: Path, samples: Sequence[Sample], kinds: int) -> None:
        """The photos' masks hold `kinds` kinds of defect. The model need not know them all, nor all their classes."""
        detector, segmenter = Detector(folder, concurrent=True), Segmenter(folder, concurrent=True)
        present = sorted({tuber.label for sample in samples for tuber in sample.tubers})
        classes = list(dict.fromkeys([*detector.card.classes, *present]))
        found = detect(detector, samples, classes)
        pairs = [(outcome.graded, outcome.true) for outcome in found]
        self._rankings = [metrics.Ranking(pairs, classes.index(name)) for name in present]
        counts = metrics.confusion([outcome.kept(detector.card) for outcome in found], len(classes))
        self.recalls = {name: float(metrics.precision_recall_f1(counts)[1, classes.index(name)]) for name in present}

        surfaces = measure(segmenter, samples, detector, kinds)
        masked = any(outcome.counts is not None for outcome in surfaces)
        self._surface = "defect IoU" if masked else "outline IoU"
        self._fractions = np.array([_defect_iou(own) if masked else _outline_iou(own) for own in surfaces], float)

    def scores(self, weights: Array) -> dict[str, float]:
        """With each photo counted as many times as its weight."""
        curves = [curve for ranking in self._rankings if (curve := ranking.curves(weights, [0.5])) is not None]
        part, whole = weights @ self._fractions
        detection = float(np.mean(curves)) if curves else 0
        surface = float(part / max(whole, 1))
        return {"overall": (detection + surface) / 2, "graded mAP50": detection, self._surface: surface}


def _defect_iou(outcome: Outcome) -> tuple[float, float]:
    if (counts := outcome.counts) is None:
        return 0, 0
    return counts[FIRST_DEFECT:, FIRST_DEFECT:].sum(), counts.sum() - counts[:FIRST_DEFECT, :FIRST_DEFECT].sum()


def _outline_iou(outcome: Outcome) -> tuple[float, float]:
    return sum(outcome.outline_ious), len(outcome.outline_ious)
