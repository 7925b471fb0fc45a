import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.errors import TubergradeError
from tubergrade.grading.report import wilson_interval
from tubergrade.grading.rules import GRADES, Limits, Rules
from tubergrade.inference.detector import Candidates


@pytest.mark.parametrize(
    ("label", "shares", "doubt", "expected"),
    [
        ("Health", {"scab": 0}, None, ("pass", "sound")),
        ("health", {"scab": 0.05}, None, ("pass", "scab covers 5.0%, within 5%")),
        ("health", {"scab": 0.04, "crack": 0.02}, None, ("downgrade", "scab and crack cover 6.0%, limit 5%")),
        ("health", {"scab": 0.124}, "unsure", ("reject", "scab covers 12.4%, limit 10%")),
        ("health", {"soft rot": 0.02}, None, ("reject", "soft rot covers 2.0%, limit 1%")),
        ("health", {}, "unsure", ("review", "unsure")),
        ("DryRot", {}, None, ("reject", "its class is DryRot")),
        ("carrot", {}, None, ("downgrade", "its class is carrot")),
        ("Sprouted potato", {}, None, ("downgrade", "its class is Sprouted potato")),
    ],
)
def test_default_rules(label, shares, doubt, expected):
    assert Rules().judge(label, shares, doubt) == expected


def test_a_tuber_is_one_find_however_many_classes_fire():
    boxes = np.array([[0, 0, 10, 10], [0, 0, 10, 12], [20, 0, 30, 10]], float)
    merged = Candidates(boxes, np.array([[0.8, 0.1], [0.1, 0.4], [0.2, 0.6]])).merged(0.3)
    assert merged.scores.argmax(1).tolist() == [0, 1]
    assert merged.boxes == pytest.approx(np.array([[0, 0, 10, 10.4], [20, 0, 30, 10]]))


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    assert wilson_interval(3, 40) == pytest.approx(binomtest(3, 40).proportion_ci(method="wilson"), abs=1e-4)


def test_limits_by_class_and_by_defect():
    rules = Rules(
        classes={"Green": "reject", "russet": "pass", "dry rot": "downgrade"},
        defects={"Crack": Limits(downgrade_above=0.01)},
    )
    assert rules.judge("green", {}, None) == ("reject", "its class is green")
    assert rules.judge("russet", {"scab": 0.02}, None)[0] == "pass"
    assert rules.judge("dry rot", {}, None)[0] == "downgrade"
    assert rules.judge("health", {"crack": 0.02}, None) == ("downgrade", "crack covers 2.0%, limit 1%")
    with pytest.raises(TubergradeError, match="'Crack' under defects"):
        rules.require_known(["green", "russet", "dry rot"], ["scab"])


@given(st.text(), st.floats(0, 0.5), st.floats(0, 0.5), st.none() | st.just("unsure"))
def test_more_damage_or_doubt_never_gives_a_better_grade(label, share, more, doubt):
    before, after = Rules().judge(label, {"scab": share}, None), Rules().judge(label, {"scab": share + more}, doubt)
    assert GRADES.index(after[0]) >= GRADES.index(before[0])
    assert after[0] != "pass" or (label.strip().casefold() in Rules().sound and not doubt)
