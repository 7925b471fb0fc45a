"""The grades that a model gave, against those that the labels give under the same rules."""

from collections.abc import Mapping, Sequence

import numpy as np

from tubergrade.core.geometry import crop, fill, window_around
from tubergrade.core.images import read_mask
from tubergrade.core.samples import FIRST_DEFECT, Sample
from tubergrade.evaluation.figure import BAD_LET_THROUGH, RECORDS_PER_TUBER, SOUND_FAILED, Figure
from tubergrade.grading.rules import Grade, Rules
from tubergrade.grading.tuber_grade import Observation, grade_tuber

Fraction = tuple[float, float]  # a part and its whole, which add up over photos


def true_grades(sample: Sample, rules: Rules, classes: Sequence[str], defects: Sequence[str]) -> list[Grade]:
    """Grade a photo's tubers by their labels. One that the labels do not decide gets `review`."""
    marks = read_mask(sample.mask) if sample.mask else None
    grades: list[Grade] = []
    for tuber in sample.tubers:
        shares = {}
        if marks is not None and tuber.outline and tuber.checked:
            window = window_around(tuber.box, 0.5, sample.size)
            inside = crop(marks, window)[fill(tuber.outline, window)]
            for value, kind in enumerate(defects, FIRST_DEFECT):
                shares[kind] = int(np.count_nonzero(inside == value)) / max(inside.size, 1)
        # Where there is one class, only a mask can say that a tuber is sound.
        doubt = None if rules.can_tell_sound(classes, shares) else "it has no mask"
        grades.append(grade_tuber(rules, Observation({tuber.label: 1}, shares, doubt)).grade)
    return grades


def packhouse_fractions(true: Sequence[Grade], given: Mapping[int, Grade], records: int) -> dict[Figure, Fraction]:
    """Count one photo's mistakes. A sound tuber fails unless it is found and passes.

    Args:
        true: Each labelled tuber's grade.
        given: The model's grade for each one that it found, by its position in `true`.
        records: How many tubers the model reported, rightly or not.
    """
    bad = [position for position, grade in enumerate(true) if grade in ("downgrade", "reject")]
    sound = [position for position, grade in enumerate(true) if grade == "pass"]
    let_through = sum(given.get(position, "pass") in ("pass", "foreign") for position in bad)
    failed = sum(given.get(position) != "pass" for position in sound)
    return {
        BAD_LET_THROUGH: (let_through, len(bad)),
        SOUND_FAILED: (failed, len(sound)),
        RECORDS_PER_TUBER: (records, len(true)),
    }
