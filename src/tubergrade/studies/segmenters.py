"""Segmenters side by side in the true boxes, with the second paper's columns."""

from collections.abc import Sequence

import numpy as np

from tubergrade.core.images import Array, read_mask, read_rgb
from tubergrade.core.samples import FIRST_DEFECT, Sample, spread
from tubergrade.evaluation.pixel_metrics import pixel_scores
from tubergrade.evaluation.segmentation import Outcome, draw_labels, draw_measured, measure
from tubergrade.evaluation.timing import Work, timings
from tubergrade.inference.segmenter import Segmenter
from tubergrade.studies.estimates import Scorer, median_of
from tubergrade.studies.report import SHOWN, SIDE, Report, Row, against_first
from tubergrade.studies.variants import TrainedVariant, untrained

_COLUMNS = ("MIoU", "MPA", "PA", "precision", "recall", "F_beta", "defect_IoU")


def compare_segmenters(variants: Sequence[TrainedVariant], test: Sequence[Sample], groups: Sequence[str]) -> Report:
    """Every photo has a defect mask."""
    shown = spread(by_damage(test), SHOWN)
    pictures = {"labels": [draw_labels(sample, read_rgb(sample.image), SIDE) for sample in shown]}
    rows: list[Row] = []
    firsts = [Segmenter(variant.exports[0]) for variant in variants]
    times = timings(list(map(_segmenting, firsts)), [sample for sample in test if sample.tubers])
    for variant, first, own_times in zip(variants, firsts, times, strict=True):
        scorers = [scorer_of(measure(Segmenter(folder, concurrent=True), test)) for folder in variant.exports]
        pictures[variant.variant] = [draw_measured(sample, read_rgb(sample.image), first, SIDE) for sample in shown]
        cost = variant.size | {"ms a tuber": median_of(own_times)}
        rows.append(variant.facts | variant.estimates(scorers, groups) | cost)
    notes = ["Scores are in per cent, over two classes of pixel: defect, and everything else."]
    return Report(
        against_first(rows, "MIoU", variants[0].certainty), "MIoU", pictures, notes + untrained(rows, "defect_IoU")
    )


def by_damage(samples: Sequence[Sample]) -> list[Sample]:
    """The most damaged first."""
    return sorted(samples, key=lambda sample: -(read_mask(sample.mask) >= FIRST_DEFECT).mean() if sample.mask else 0)


def scorer_of(outcomes: Sequence[Outcome]) -> Scorer:
    counts = np.stack([outcome.counts for outcome in outcomes if outcome.counts is not None], -1).astype(float)

    def scores(weights: Array) -> dict[str, float]:
        found = pixel_scores(counts @ weights)
        return {name: 100 * found[name] for name in _COLUMNS}

    return scores


def _segmenting(segmenter: Segmenter) -> Work:
    return lambda rgb, sample: segmenter.segment(rgb, [sample.tubers[0].box])
