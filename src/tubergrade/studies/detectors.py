"""Detectors side by side, with the first paper's columns."""

from collections.abc import Sequence

import numpy as np

from tubergrade.core.geometry import bounds
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.samples import Sample, spread
from tubergrade.evaluation.detection import ClassScores, Outcome, detect, mean_over
from tubergrade.evaluation.timing import Work, timings
from tubergrade.inference.cards import DetectorCard
from tubergrade.inference.detector import Detector
from tubergrade.reporting.drawing import Mark, colour_of, draw, draw_sample
from tubergrade.studies.estimates import Scorer, median_of
from tubergrade.studies.report import SHOWN, SIDE, Report, Row, against_first
from tubergrade.studies.variants import TrainedVariant, untrained

_COLUMNS = ("P", "R", "F1", "mAP50", "mAP50-95")
_SCORES = ("precision", "recall", "F1", "mAP50", "mAP50-95")  # the same, as the evaluator names them
_DRAWN = 12  # boxes on one picture; an untrained model gives hundreds


def compare_detectors(variants: Sequence[TrainedVariant], test: Sequence[Sample], groups: Sequence[str]) -> Report:
    classes = DetectorCard.read(variants[0].exports[0]).classes
    pictures = {"labels": [draw_sample(sample, classes, SIDE) for sample in spread(test, SHOWN)]}
    rows: list[Row] = []
    by_class: list[Row] = []
    times = timings([_finding(Detector(variant.exports[0])) for variant in variants], test)
    for variant, own_times in zip(variants, times, strict=True):
        scorers = []
        for folder in variant.exports:
            outcomes = detect(detector := Detector(folder, concurrent=True), test)
            scorers.append(scorer_of(outcomes, detector.card))
            if variant.variant not in pictures:
                pictures[variant.variant] = [_picture(outcome, detector.card) for outcome in spread(outcomes, SHOWN)]
        found = variant.estimates(scorers, groups)
        rate = median_of([1000 / ms for ms in own_times])
        rows.append(variant.facts | {name: found[name] for name in _COLUMNS} | variant.size | {"photos a second": rate})
        by_class += [
            {
                "variant": variant.variant,
                "class": name,
                **{column: found[f"{column}/{name}"] for column in _COLUMNS[:4]},
            }
            for name in classes
            if f"P/{name}" in found
        ]
    notes = [
        "Scores are in per cent. P, R and F1 are at each model's threshold from validation, averaged over classes."
    ]
    return Report(
        against_first(rows, "mAP50", variants[0].certainty),
        "mAP50",
        pictures,
        notes + untrained(rows, "mAP50"),
        by_class,
    )


def scorer_of(outcomes: Sequence[Outcome], card: DetectorCard) -> Scorer:
    """The evaluator's figures, for each class and over all."""
    class_scores = ClassScores(outcomes, card)

    def scores(weights: Array) -> dict[str, float]:
        classes = class_scores.at(weights)
        means = mean_over(classes)
        found = {}
        for column, name in zip(_COLUMNS, _SCORES, strict=True):
            found[column] = 100 * means.get(name, np.nan)
            found |= {f"{column}/{label}": 100 * values[name] for label, values in classes.items()}
        return found

    return scores


def _finding(detector: Detector) -> Work:
    return lambda rgb, _: detector.detect(rgb)


def _picture(outcome: Outcome, card: DetectorCard) -> Array:
    found = outcome.kept(card)[0][:_DRAWN]
    pairs = zip(found.corners, found.classes, strict=True)
    marks = [Mark(bounds(box), card.classes[label], colour_of(label)) for box, label in pairs]
    return draw(read_rgb(outcome.sample.image), SIDE, marks[::-1])
