"""Score outlines and defects at the photo's size, from the true boxes or from a detector's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from tubergrade.core.geometry import Box, crop, fill, iou, trace, window_around
from tubergrade.core.images import Array, read_mask, read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import FIRST_DEFECT, SOUND, Sample
from tubergrade.evaluation import pixel_metrics as metrics
from tubergrade.evaluation.box_metrics import match
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter, TuberMask, paint
from tubergrade.reporting.drawing import WHITE, Mark, draw, sheet


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    counts: Array | None  # pixels, true by found; None if defects are not marked or not measured
    ratios: list[tuple[float, float]]  # each tuber's, true and measured
    outline_ious: list[float]

    @property
    def error(self) -> float:
        if self.counts is None:
            return 1 - min(self.outline_ious, default=1)
        return 1 + max((abs(true - measured) for true, measured in self.ratios), default=0)


def measure(segmenter: Segmenter, samples: Sequence[Sample], detector: Detector | None = None) -> list[Outcome]:
    def outcome(sample: Sample) -> Outcome:
        return outcome_of(sample, read_rgb(sample.image), segmenter, detector)

    return list(each(outcome, samples, "measure"))


def outcome_of(sample: Sample, rgb: Array, segmenter: Segmenter, detector: Detector | None) -> Outcome:
    boxes = [tuber.box for tuber in (detector.detect(rgb) if detector else sample.tubers)]
    return score_masks(sample, boxes, segmenter.segment(rgb, boxes), len(segmenter.card.defects))


def score_masks(sample: Sample, boxes: Sequence[Box], surfaces: Sequence[TuberMask], kinds: int) -> Outcome:
    """Score the tubers that were found. One that was missed counts as measured with no outline and no damage."""
    surface_of = dict(zip(match(iou(boxes, sample.boxes)).tolist(), surfaces, strict=True))
    marks = read_mask(sample.mask).copy() if sample.mask and kinds else None
    ratios, outline_ious = [], []
    for position, tuber in enumerate(sample.tubers):
        if not tuber.outline:
            continue
        window = window_around(tuber.box, 0.5, sample.size)
        inside = fill(tuber.outline, window)
        surface = surface_of.get(position, TuberMask(window, np.zeros(inside.shape, np.uint8)))
        area, shared = surface.count(SOUND), _count(surface.marks[fill(tuber.outline, surface.window)])
        true_area = max(1, _count(inside))
        outline_ious.append(shared / (area + true_area - shared))
        if marks is not None and tuber.checked:
            window_marks = crop(marks, window)
            np.maximum(window_marks, inside, out=window_marks)
            true_defect = _count(inside & (window_marks >= FIRST_DEFECT))
            ratios.append((true_defect / true_area, surface.count(FIRST_DEFECT) / max(area, 1)))
    if marks is None:
        return Outcome(sample, None, ratios, outline_ious)
    values = FIRST_DEFECT + kinds
    for tuber in sample.tubers:
        if not tuber.checked:
            window = window_around(tuber.box, 0, sample.size)
            # A value past the last kind is in no count.
            crop(marks, window)[fill(tuber.outline, window) if tuber.outline else ...] = values
    counts = cv2.calcHist([marks, paint(surfaces, sample.size)], [0, 1], None, [values] * 2, [0, values] * 2)
    return Outcome(sample, counts.astype(np.int64), ratios, outline_ious)


def _count(pixels: Array) -> int:
    return int(np.count_nonzero(pixels))


def figures(outcomes: Sequence[Outcome], defects: Sequence[str]) -> dict[str, Any]:
    """Defect figures are left out, not given as 0, where no photo has a defect mask."""
    scores: dict[str, Any] = {}
    if matrices := [outcome.counts for outcome in outcomes if outcome.counts is not None]:
        counts = np.sum(matrices, 0)
        names = ["background", "sound", *defects]
        scores |= metrics.pixel_scores(counts)
        scores["classes"] = {name: metrics.class_scores(counts, i) for i, name in enumerate(names) if counts[i].any()}
        if kinds := [scores["classes"][name]["IoU"] for name in defects if name in scores["classes"]]:
            scores["kinds_IoU"] = np.mean(kinds)
    if ratios := [pair for outcome in outcomes for pair in outcome.ratios]:
        scores |= metrics.ratio_scores(ratios)
    if outline_ious := [value for outcome in outcomes for value in outcome.outline_ious]:
        scores["outline_IoU"] = np.mean(outline_ious)
    return {**scores, "photos": len(outcomes)}


def draw_mistakes(sample: Sample, segmenter: Segmenter, side: int) -> Array:
    """The labels, and beside them what was measured."""
    rgb = read_rgb(sample.image)
    return sheet([draw_labels(sample, rgb, side), draw_measured(sample, rgb, segmenter, side)], 2)


def draw_labels(sample: Sample, rgb: Array, side: int) -> Array:
    true = [Mark(colour=WHITE, outline=tuber.outline) for tuber in sample.tubers]
    return draw(rgb, side, true, read_mask(sample.mask) if sample.mask else None)


def draw_measured(sample: Sample, rgb: Array, segmenter: Segmenter, side: int) -> Array:
    surfaces = segmenter.segment(rgb, [tuber.box for tuber in sample.tubers])
    found = [Mark(outline=trace(surface.marks, surface.window[:2])) for surface in surfaces]
    return draw(rgb, side, found, paint(surfaces, sample.size))
