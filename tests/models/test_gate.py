"""Whether a candidate may become the champion, and the packhouse's figures that it is held to."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tubergrade.evaluation import figure as figures
from tubergrade.evaluation.gate import Comparison, objections, objections_to_first
from tubergrade.evaluation.packhouse import packhouse_fractions
from tubergrade.evaluation.settings import GateSettings

BAD, SOUND, RECORDS = figures.PACKHOUSE.values()
NOISY = (-0.5, 0.5)
BETTER_OVERALL = Comparison(figures.OVERALL, 0.85, 0.8, (0.01, 0.1))


@pytest.mark.parametrize(
    ("comparison", "words"),
    [
        (Comparison(figures.DEFECT_IOU, 0.6, 0.8, NOISY), "defect IoU: 0.600 against 0.800"),
        (Comparison(figures.DEFECT_IOU, 0.78, 0.8, NOISY), None),
        (Comparison(figures.DEFECT_IOU, 0.78, 0.8, (-0.03, -0.01)), "worse beyond noise"),
        (Comparison(figures.DEFECT_IOU, 0.795, 0.8, (-0.006, -0.004)), None),
        (Comparison(figures.iou_of("scab"), 0, 0.8, NOISY), "IoU of scab"),
        (Comparison(figures.recall_of("rot"), 0.7, 0.8, NOISY), None),
        (Comparison(figures.recall_of("rot"), 0.69, 0.8, NOISY), "promote.max_recall_drop"),
        (Comparison(BAD, 0.2, 0.1, NOISY), "bad tubers that pass or are missed"),
        (Comparison(BAD, 0.0, 0.1, NOISY), None),
        (Comparison(SOUND, 0.2, 0.1, NOISY), "sound tubers that fail"),
        (Comparison(RECORDS, 1.3, 1.0, NOISY), "records for each true tuber"),
        (Comparison(RECORDS, 0.7, 1.0, NOISY), "records for each true tuber"),
        (Comparison(RECORDS, 0.98, 1.3, NOISY), None),
        (Comparison(figures.OVERALL, 0.79, 0.8, NOISY), "it is worse overall"),
        (Comparison(figures.OVERALL, 0.799, 0.8, (-0.005, 0.003)), None),
        (Comparison(figures.ON_KNOWN_BATCHES, 0.7, 0.8, (-0.2, -0.01)), "the champion's batches"),
        (Comparison(figures.ON_KNOWN_BATCHES, 0.7, 0.8, NOISY), None),
    ],
)
def test_each_figure_is_held_by_itself(comparison, words):
    found = objections([BETTER_OVERALL, comparison], GateSettings())
    assert [words in objection for objection in found] == ([True] if words else [])


@pytest.mark.parametrize(
    ("mean_precision", "records", "passes"), [(0.8, 1.1, True), (0, 1, False), (0.8, 14.4, False), (0.8, 0, False)]
)
def test_the_first_model_has_a_floor_and_is_told_what_would_help(mean_precision, records, passes):
    found = objections_to_first({figures.GRADED_MAP: mean_precision, RECORDS: records}, GateSettings(), 7)
    assert (not found) == passes
    assert passes or "it learned from 7 photos, so add labelled photos" in found[-1]


any_figure = st.sampled_from([BAD, SOUND, RECORDS, figures.OVERALL, figures.GRADED_MAP, figures.recall_of("rot")])


@settings(max_examples=300)
@given(any_figure, st.floats(0, 0.5), st.floats(0, 0.5), st.floats(0, 0.5), st.floats(0, 0.2))
def test_a_worse_figure_never_lifts_an_objection_and_a_better_one_raises_none(figure, old, new, more, spread):
    def objected(shortfall):
        gain = old - shortfall
        values = (abs(figure.ideal - shortfall), abs(figure.ideal - old))
        return bool(objections([Comparison(figure, *values, (gain - spread, gain + spread))], GateSettings()))

    assert objected(new + more) or not objected(new)
    assert not objected(min(new, old))


def test_the_packhouses_counts():
    true = ["reject", "reject", "downgrade", "downgrade", "pass", "pass", "pass", "review"]
    given_grades = {0: "pass", 2: "review", 3: "reject", 4: "pass", 5: "review", 7: "pass"}
    assert packhouse_fractions(true, given_grades, records=9) == {BAD: (2, 4), SOUND: (2, 3), RECORDS: (9, 8)}
