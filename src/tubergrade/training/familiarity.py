"""Record what a model's tubers are like, so that it can doubt those that are not."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor

from tubergrade.core.geometry import box_crop
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, spread
from tubergrade.inference.detector import Detector
from tubergrade.inference.familiarity import Familiarity, sharpness_of
from tubergrade.models.classifier import ClassifierNetwork
from tubergrade.models.layers import as_input
from tubergrade.training.crops import MARGIN

_PHOTOS, _TUBERS_OF_EACH = 1000, 3
_TYPES = 256
_DOUBTED = 2  # per cent of the validation tubers, at most, by each limit
_SLACK = 0.8  # of the sharpness, since a camera on its own has a narrow range
_FEWEST = 30  # validation tubers, to tell what is strange


@torch.no_grad()
def typical_looks(network: ClassifierNetwork, train: Sequence[Sample], side: int) -> Tensor:
    """Sum the training tubers' looks up in a few hundred, each of length 1."""

    def crops_of(sample: Sample) -> list[Array]:
        rgb = read_rgb(sample.image)
        return [box_crop(rgb, tuber.box, MARGIN, side)[0] for tuber in spread(sample.tubers, _TUBERS_OF_EACH)]

    crops = np.stack([crop for crops in each(crops_of, spread(train, _PHOTOS)) for crop in crops])
    looks = torch.cat([network.answer(as_input(batch))[1] for batch in torch.from_numpy(crops).split(32)])
    if len(looks) <= _TYPES:
        return looks
    centres, _ = kmeans2(looks.numpy(), _TYPES, minit="points", rng=0)
    return torch.nn.functional.normalize(torch.from_numpy(centres))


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
        max_strangeness = round(float(np.percentile(strangeness, 100 - _DOUBTED, method="higher")), 4)
    min_sharpness = round(_SLACK * float(np.percentile(sharpness, _DOUBTED, method="lower")), 4)
    return Familiarity(min_sharpness=min_sharpness, max_strangeness=max_strangeness)
