from pathlib import Path

import numpy as np
import pytest

from tubergrade.core.errors import TubergradeError
from tubergrade.core.samples import Sample, Tuber
from tubergrade.studies.estimates import estimates
from tubergrade.studies.light import light_levels
from tubergrade.studies.outlines import agreement
from tubergrade.studies.report import against_first

VALUES = np.random.default_rng(0).normal(size=400)


def estimate(*seeds, groups=range(400)):
    scorers = [lambda weights, own=own: {"mean": np.average(own, weights=weights)} for own in seeds]
    return estimates(scorers, groups, np.random.default_rng(0))["mean"]


def test_an_interval_is_the_textbooks_and_widens_with_copies_and_with_seeds():
    textbook = 2 * 1.96 * VALUES.std() / 20
    assert np.ptp(estimate(VALUES).bounds) == pytest.approx(textbook, rel=0.1)
    copies = estimate(VALUES[:100].repeat(4), groups=np.arange(100).repeat(4))
    assert np.ptp(copies.bounds) == pytest.approx(2 * textbook, rel=0.15)
    seeds = estimate(VALUES - 1, VALUES, VALUES + 1)
    assert seeds.value == pytest.approx(VALUES.mean()) and np.ptp(seeds.bounds) > 5 * textbook


def test_a_small_steady_gain_is_beyond_noise_and_a_shuffle_is_not():
    rows = against_first([{"x": estimate(own)} for own in (VALUES, VALUES + 0.01, VALUES[::-1] + 0.01)], "x")
    assert [row.get("beyond noise") for row in rows] == [None, "yes", "no"]


def levels(values, column=None, name="light level"):
    photos = [Sample("", "", Path(), "", (1, 1), (), metadata={name: str(value)}) for value in values]
    return [(level.name, len(level.samples)) for level in light_levels(photos, column)[0]]


def test_light_levels_are_recorded_binned_or_simulated():
    assert levels([10, 2, 2.0, ""]) == [("2", 2), ("10", 1)]
    assert levels(["Dim", "dim ", "bright"]) == [("bright", 1), ("dim", 2)]
    assert levels(range(10), "Lamp", "lamp") == [(f"{n} to {n + 1}", 2) for n in range(0, 10, 2)]
    assert levels([1, 2], name="blight") == levels([1, 1]) and levels([1, 1])[0] == ("x0.5, simulated", 2)
    with pytest.raises(TubergradeError, match="light_column"):
        levels([1, 2], "lamp")
    with pytest.raises(TubergradeError, match="such as '0 lx'"):
        levels(f"{n} lx" for n in range(20))


def test_an_outlines_agreement():
    def square(low, high):
        return tuple(np.array([low, low, high, low, high, high, low, high]) + 0.5)

    own = Sample("", "", Path(), "", (200, 200), ()), Tuber((50, 50, 150, 150), "", square(50, 149))
    assert agreement(square(50, 149), *own) == (100, 0)
    assert agreement(square(55, 144), *own) == pytest.approx((81, 5), abs=0.1)
    assert agreement(None, *own)[0] < 0.1
