"""Finding the boxes that overlap, without comparing all with all."""

import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.geometry import overlap, overlapping
from tubergrade.inference.candidates import Candidates


def random_boxes(rng, count):
    corners = rng.uniform(0, 1000, (count, 2))
    return np.hstack([corners, corners + rng.lognormal(3, 1, (count, 2))])


@given(st.integers(0, 999), st.integers(0, 300), st.integers(0, 300))
def test_it_gives_each_overlapping_pair_once(seed, some, others):
    rng = np.random.default_rng(seed)
    first, second = random_boxes(rng, some), random_boxes(rng, others)
    rows, columns, shared = overlapping(first, second)
    areas = np.zeros((some, others))
    np.add.at(areas, (rows, columns), shared)
    assert shared.all() and np.array_equal(areas, overlap(first, second))


def test_merging_thousands_of_tubers_takes_little_memory():
    corners = 50.0 * np.indices((60, 50)).reshape(2, -1).T
    tubers = np.hstack([corners, corners + 40])
    candidates = Candidates(np.vstack([tubers - 1, tubers + 1]), np.full((6000, 1), 0.8))
    tracemalloc.start()
    merged = candidates.merged()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.allclose(sorted(merged.boxes.round(6).tolist()), tubers) and peak < 5e6
