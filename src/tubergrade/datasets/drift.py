"""Batches that are unlike the other batches' training photos."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.stats import chi2_contingency

from tubergrade.datasets.findings import BatchFacts

_FEWEST = 10  # photos on either side
_USUAL = (2.5, 97.5)  # percentiles
_SLACK = 0.1  # of the value, since one camera's photos can be very alike
_MIX = 0.3  # of the tubers would have to change class for the two mixes to agree
_CHANCE = 0.01


def drifts(batches: Sequence[BatchFacts], training: Collection[str]) -> Iterator[str]:
    """`training` holds the names of the training photos."""
    photos = {b.name: [file for file in b.files if file.pixels] for b in batches}
    for batch in batches:
        others = [other for other in batches if other is not batch]
        usual = [file for b in others for file in photos[b.name] if f"{b.name}/{file.source}" in training]
        if min(len(usual), len(photos[batch.name])) < _FEWEST:
            continue
        for key in ("brightness", "sharpness"):
            low, high = np.percentile([getattr(file, key) for file in usual], _USUAL)
            batch_median = np.median([getattr(file, key) for file in photos[batch.name]])
            if not low * (1 - _SLACK) <= batch_median <= high * (1 + _SLACK):
                usual_range = f"{low:.3g} to {high:.3g}"
                yield f"{batch.name} has a {key} of {batch_median:.3g}, the other training photos {usual_range}"
        found = Counter(tuber.label for sample in batch.samples for tuber in sample.tubers)
        trained = Counter(t.label for b in others for s in b.samples if s.name in training for t in s.tubers)
        if found and trained:
            names = sorted(found | trained)
            counts = np.array([[mix[name] for name in names] for mix in (found, trained)])
            shares = counts / counts.sum(1, keepdims=True)
            if abs(shares[0] - shares[1]).sum() / 2 > _MIX and chi2_contingency(counts).pvalue < _CHANCE:
                worst = abs(shares[0] - shares[1]).argmax()
                here, there = shares[:, worst]
                yield f"{batch.name} is {here:.0%} {names[worst]}, the other training photos {there:.0%}"
