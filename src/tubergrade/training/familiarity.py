"""Record what a model's tubers are like, so that it can doubt those that are not."""

from collections.abc import Sequence

import numpy as np

from tubergrade.core.images import read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, spread
from tubergrade.inference.detector import Detector
from tubergrade.inference.familiarity import Familiarity, sharpness_of

_PHOTOS = 1000
_BLURRED, _STRANGE = 2, 3  # per cent of the validation tubers, at most
_SLACK = 0.8  # of the sharpness, since a camera on its own has a narrow range
_FEWEST = 30  # validation tubers, to tell what is strange


def familiarity_of(detector: Detector, val: Sequence[Sample]) -> Familiarity:
    """Set each limit where it doubts only a few of the validation tubers."""

    def measure(sample: Sample) -> list[tuple[float, float]]:
        rgb = read_rgb(sample.image)
        return [(sharpness_of(rgb, tuber.box), detector.look_at(rgb, tuber.box).strangeness) for tuber in sample.tubers]

    measures = [pair for pairs in each(measure, spread(val, _PHOTOS)) for pair in pairs]
    if not measures:
        return Familiarity()
    sharpness, strangeness = np.transpose(measures)
    max_strangeness = None
    if detector.classifier and len(measures) >= _FEWEST:
        max_strangeness = round(float(np.percentile(strangeness, 100 - _STRANGE, method="higher")), 4)
    min_sharpness = round(_SLACK * float(np.percentile(sharpness, _BLURRED, method="lower")), 4)
    return Familiarity(min_sharpness=min_sharpness, max_strangeness=max_strangeness)
