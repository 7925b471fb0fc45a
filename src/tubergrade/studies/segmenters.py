"""Segmenters side by side in the true boxes, with the second paper's columns."""

from collections.abc import Sequence

import numpy as np

from tubergrade.datasets.samples import FIRST_DEFECT, Sample, spread
from tubergrade.grading.surveyor import Surveyor
from tubergrade.images import Array, read_mask, read_rgb
from tubergrade.segmentation.metrics import pixel_scores
from tubergrade.segmentation.scoring import Outcome, draw_labels, draw_survey, measure
from tubergrade.studies.entrants import Entrant, untrained
from tubergrade.studies.estimates import Scorer, median_of
from tubergrade.studies.report import SHOWN, SIDE, Report, Row, against_first
from tubergrade.timing import Work, timings

_COLUMNS = ("MIoU", "MPA", "PA", "precision", "recall", "F_beta", "defect_IoU")


def compare_segmenters(entrants: Sequence[Entrant], test: Sequence[Sample], groups: Sequence[str]) -> Report:
    """Every photo has a defect mask."""
    shown = spread(by_damage(test), SHOWN)
    pictures = {"labels": [draw_labels(sample, read_rgb(sample.image), SIDE) for sample in shown]}
    rows: list[Row] = []
    firsts = [Surveyor(entrant.exports[0]) for entrant in entrants]
    times = timings(list(map(_surveying, firsts)), [sample for sample in test if sample.tubers])
    for entrant, first, own_times in zip(entrants, firsts, times, strict=True):
        scorers = [scorer_of(measure(Surveyor(folder, many=True), test)) for folder in entrant.exports]
        pictures[entrant.variant] = [draw_survey(sample, read_rgb(sample.image), first, SIDE) for sample in shown]
        cost = entrant.size | {"ms a tuber": median_of(own_times)}
        rows.append(entrant.facts | entrant.estimates(scorers, groups) | cost)
    notes = ["Scores are in per cent, over two classes of pixel: defect, and everything else."]
    return Report(
        against_first(rows, "MIoU", entrants[0].certainty), "MIoU", pictures, notes + untrained(rows, "defect_IoU")
    )


def by_damage(samples: Sequence[Sample]) -> list[Sample]:
    """The most damaged first."""
    return sorted(samples, key=lambda own: -(read_mask(own.mask) >= FIRST_DEFECT).mean() if own.mask else 0)


def scorer_of(outcomes: Sequence[Outcome]) -> Scorer:
    counts = np.stack([outcome.counts for outcome in outcomes if outcome.counts is not None], -1).astype(float)

    def scores(weights: Array) -> dict[str, float]:
        found = pixel_scores(counts @ weights)
        return {name: 100 * found[name] for name in _COLUMNS}

    return scores


def _surveying(surveyor: Surveyor) -> Work:
    return lambda rgb, sample: surveyor.survey(rgb, [sample.tubers[0].box])
