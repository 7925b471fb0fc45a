"""One whole model on one set of photos, kept photo by photo so that its figures can be resampled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tubergrade.core.geometry import iou
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.names import fold
from tubergrade.core.parallel import each
from tubergrade.core.samples import BACKGROUND, FIRST_DEFECT, SOUND, Sample
from tubergrade.evaluation.box_metrics import Boxes, Pair, Rankings, match
from tubergrade.evaluation.figure import DEFECT_IOU, GRADED_MAP, OUTLINE_IOU, OVERALL, Figure, iou_of, recall_of
from tubergrade.evaluation.packhouse import Fraction, packhouse_fractions, true_grades
from tubergrade.evaluation.segmentation import Outcome, score_masks
from tubergrade.grading.grader import GradedTuber, Grader
from tubergrade.grading.rules import Rules
from tubergrade.inference.candidates import Candidates


@dataclass(frozen=True)
class Truth:
    """The names that the labels use today, and the rules that make a labelled tuber sound or bad."""

    classes: Sequence[str]
    defects: Sequence[str]
    rules: Rules
    resolve: Callable[[str], str] = fold  # gives all spellings of one name the same text

    def positions(self, names: Sequence[str], among: Sequence[str]) -> list[int]:
        """Find a model's names among today's. One that is not there gets the position after the last."""
        known = {self.resolve(name): position for position, name in enumerate(among)}
        return [known.get(self.resolve(name), len(among)) for name in names]


@dataclass(frozen=True)
class _Seen:
    boxes: Pair  # at any confidence
    surfaces: Outcome
    fractions: dict[Figure, Fraction]


class ModelScores:
    def __init__(self, grader: Grader, samples: Sequence[Sample], truth: Truth) -> None:
        """Run the model as `grade` does. It need not know all of today's classes and kinds of defect."""
        self._grader, self._truth = grader, truth
        self._class_of = np.array(truth.positions(grader.classes, truth.classes))
        kinds = [FIRST_DEFECT + position for position in truth.positions(grader.defects, truth.defects)]
        self._value_of = np.array([BACKGROUND, SOUND, *kinds], np.uint8)
        # There is one kind more if the model knows any that the labels do not.
        self._kinds = max(len(truth.defects), max(kinds, default=0) - SOUND) if truth.defects else 0

        seen = list(each(self._see, samples, "score"))
        self.surfaces = [photo.surfaces for photo in seen]
        pairs = [photo.boxes for photo in seen]
        self._rankings = Rankings(pairs, len(truth.classes))
        self._figures = list(seen[0].fractions)
        self._fractions = np.array([list(photo.fractions.values()) for photo in seen], float)
        self._surface = DEFECT_IOU if any(outcome.counts is not None for outcome in self.surfaces) else OUTLINE_IOU

    def figures(self, weights: Array | None = None) -> dict[Figure, float]:
        """Give each figure that the photos can measure, with each photo counted as many times as its weight."""
        if weights is None:
            weights = np.ones(len(self._fractions))
        totals = zip(self._figures, np.tensordot(weights, self._fractions, 1).tolist(), strict=True)
        values = {figure: part / whole for figure, (part, whole) in totals if whole}
        values[GRADED_MAP] = self._rankings.map50(weights)
        values[OVERALL] = (values[GRADED_MAP] + values.get(self._surface, 0)) / 2
        return values

    def _see(self, sample: Sample) -> _Seen:
        grader, truth = self._grader, self._truth
        rgb = read_rgb(sample.image)
        candidates = grader.detector.propose(rgb)
        tubers = grader.grade_detections(rgb, grader.detector.select(rgb, candidates))
        boxes = [tuber.box for tuber in tubers]
        partners = match(iou(boxes, sample.boxes)).tolist()
        found = {position: tuber for position, tuber in zip(partners, tubers, strict=True) if position >= 0}

        masks = [replace(tuber.mask, marks=self._value_of[tuber.mask.marks]) for tuber in tubers]
        surfaces = score_masks(sample, boxes, masks, self._kinds)
        true = true_grades(sample, truth.rules, truth.classes, truth.defects)
        fractions = packhouse_fractions(true, {position: tuber.grade for position, tuber in found.items()}, len(tubers))
        fractions |= _overlaps(surfaces, truth.defects)
        fractions |= self._recalls(sample, found)

        graded = self._graded_boxes(grader.detector.classed(rgb, candidates.merged()), tubers)
        labels = np.array([truth.classes.index(tuber.label) for tuber in sample.tubers], int)
        return _Seen((graded, Boxes(sample.boxes, labels, np.ones(len(labels)))), surfaces, fractions)

    def _graded_boxes(self, merged: Candidates, tubers: Sequence[GradedTuber]) -> Boxes:
        """Give each box one class: that of its record where it has one, which may be from a second look."""
        classes = merged.scores.argmax(1)
        for tuber in tubers:
            classes[iou(tuber.box, merged.boxes).argmax()] = self._grader.classes.index(tuber.label)
        scores = merged.scores[np.arange(len(merged)), classes]
        return Boxes(merged.boxes, self._class_of[classes], scores).surest_first()

    def _recalls(self, sample: Sample, found: dict[int, GradedTuber]) -> Iterator[tuple[Figure, Fraction]]:
        given = {position: self._class_of[self._grader.classes.index(tuber.label)] for position, tuber in found.items()}
        for wanted, name in enumerate(self._truth.classes):
            members = [position for position, tuber in enumerate(sample.tubers) if tuber.label == name]
            yield recall_of(name), (sum(given.get(position) == wanted for position in members), len(members))


def _overlaps(outcome: Outcome, defects: Sequence[str]) -> Iterator[tuple[Figure, Fraction]]:
    yield OUTLINE_IOU, (sum(outcome.outline_ious), len(outcome.outline_ious))
    values = FIRST_DEFECT + len(defects)
    counts = np.zeros((values, values)) if outcome.counts is None else outcome.counts
    union = counts.sum() - counts[:FIRST_DEFECT, :FIRST_DEFECT].sum()
    yield DEFECT_IOU, (counts[FIRST_DEFECT:, FIRST_DEFECT:].sum(), union)
    if len(defects) > 1:
        for value, kind in enumerate(defects, FIRST_DEFECT):
            shared = counts[value, value]
            yield iou_of(kind), (shared, counts[value].sum() + counts[:, value].sum() - shared)
