"""Resampled photos, for the interval of a score."""

from collections.abc import Iterator, Sequence

import numpy as np

from tubergrade.core.images import Array

RESAMPLES = 1000


def resamples(groups: Sequence[object]) -> Iterator[Array]:
    """How often each photo counts, the same on every call. Whole groups are drawn, since copies are no new evidence."""
    names, group_of = np.unique(np.array(groups), return_inverse=True)
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[group_of]


def interval(values: Sequence[float] | Array) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return low, high
