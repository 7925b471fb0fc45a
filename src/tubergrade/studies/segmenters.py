"""Segmenters side by side in the true boxes, with the second paper's columns."""

from collections.abc import Sequence

import numpy as np

from tubergrade.datasets.samples import Sample, spread
from tubergrade.grading.surveyor import Surveyor
from tubergrade.images import Array, read_rgb
from tubergrade.segmentation.metrics import pixel_scores
from tubergrade.segmentation.scoring import Outcome, draw_labels, draw_survey, measure
from tubergrade.studies.entrants import Entrant, untrained
from tubergrade.studies.estimates import Scorer, median_of
from tubergrade.studies.report import SHOWN, SIDE, Report, Row, against_first
from tubergrade.timing import timings

_COLUMNS = ("MIoU", "MPA", "PA", "precision", "recall", "F_beta", "defect_IoU")


def compare_segmenters(entrants: Sequence[Entrant], test: Sequence[Sample], groups: Sequence[str]) -> Report:
    """Every photo has a defect mask."""
    shown = spread(test, SHOWN)
    pictures = {"labels": [draw_labels(sample, read_rgb(sample.image), SIDE) for sample in shown]}
    rows: list[Row] = []
    for entrant in entrants:
        scorers = [scorer_of(measure(Surveyor(folder, many=True), test)) for folder in entrant.exports]
        alone = Surveyor(entrant.exports[0])
        pictures[entrant.variant] = [draw_survey(sample, read_rgb(sample.image), alone, SIDE) for sample in shown]
        cost = entrant.size | {"ms a tuber": median_of(_timings(alone, test))}
        rows.append(entrant.facts | entrant.estimates(scorers, groups) | cost)
    notes = ["Scores are in per cent, over two classes of pixel: defect, and everything else."]
    return Report(against_first(rows, "MIoU"), "MIoU", pictures, notes + untrained(rows, "defect_IoU"))


def scorer_of(outcomes: Sequence[Outcome]) -> Scorer:
    counts = np.stack([outcome.counts for outcome in outcomes if outcome.counts is not None], -1).astype(float)

    def scores(weights: Array) -> dict[str, float]:
        found = pixel_scores(counts @ weights)
        return {name: 100 * found[name] for name in _COLUMNS}

    return scores


def _timings(surveyor: Surveyor, samples: Sequence[Sample]) -> list[float]:
    timed = [sample for sample in samples if sample.tubers]
    return timings(lambda rgb, sample: surveyor.survey(rgb, [sample.tubers[0].box]), timed)
