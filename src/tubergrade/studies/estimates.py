"""Figures with bootstrap intervals, over test photos and over seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tubergrade.core.images import Array
from tubergrade.evaluation.bootstrap import RESAMPLES, interval, resamples

Scorer = Callable[[Array], Mapping[str, float]]  # one model's figures, with each photo counted this many times


@dataclass(frozen=True)
class Estimate:
    """A figure as measured, then on each resample. A resample that lacks what the figure needs gives NaN."""

    draws: Array

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def bounds(self) -> tuple[float, float]:
        return interval(self.draws[np.isfinite(self.draws)])

    def __sub__(self, other: Estimate) -> Estimate:
        """Paired, since both saw the same resamples."""
        return Estimate(self.draws - other.draws)

    def __str__(self) -> str:
        return "{:.{digits}f} ({:.{digits}f} to {:.{digits}f})".format(self.value, *self.bounds, digits=self._digits)

    @property
    def _digits(self) -> int:
        return 1 if np.ptp(self.bounds) >= 1 else 2


def estimates(seeds: Sequence[Scorer], groups: Sequence[object], rng: np.random.Generator) -> dict[str, Estimate]:
    """The mean over the seeds' models. Each resample draws groups of photos, and draws the seeds too."""
    rows = []
    for number, weights in enumerate(chain([np.ones(len(groups))], resamples(groups))):
        picks = rng.integers(len(seeds), size=len(seeds)).tolist() if number else range(len(seeds))
        scores = {seed: seeds[seed](weights) for seed in set(picks)}
        rows.append({name: np.mean([scores[seed][name] for seed in picks]) for name in scores[picks[0]]})
    return {name: Estimate(np.array([row.get(name, np.nan) for row in rows])) for name in rows[0]}


def median_of(values: Sequence[float]) -> Estimate:
    drawn = np.random.default_rng(0).choice(values, (RESAMPLES, len(values)))
    return Estimate(np.append(np.median(values), np.median(drawn, 1)))
