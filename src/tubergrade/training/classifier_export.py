"""A classifier as it is exported: with a measure of how unlike its training tubers a crop is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tubergrade.core.geometry import box_crop
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, spread
from tubergrade.models.classifier import ClassifierNetwork
from tubergrade.models.layers import as_input
from tubergrade.training.crops import MARGIN

_PHOTOS, _TUBERS_OF_EACH = 1000, 10
_SHRINKAGE = 0.05  # since there may be fewer tubers than features
_TINY = 1e-6


class Distance(nn.Module):
    """Mahalanobis's squared distance from these features, scaled so that their own mean distance is 1."""

    mean: Tensor
    whitening: Tensor

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        mean, deviation = features.mean(0), features.std(0, correction=0) + _TINY
        standard = ((features - mean) / deviation).double()
        variances, axes = torch.linalg.eigh(standard.T @ standard / len(standard))
        whitening = axes / (variances + _SHRINKAGE).sqrt()
        whitening /= (standard @ whitening).square().sum(1).mean().sqrt() + _TINY
        self.register_buffer("mean", mean)
        self.register_buffer("whitening", whitening.float() / deviation[:, None])

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) @ self.whitening).square().sum(1)


class Exportable(nn.Module):
    """From a uint8 RGB crop (1, S, S, 3) to each class's probability, and then its strangeness."""

    def __init__(self, classifier: ClassifierNetwork, train: Sequence[Sample], side: int) -> None:
        super().__init__()
        self.classifier = classifier.eval()
        with torch.no_grad():
            _, textures, looks = zip(*map(self._features, _crops(train, side).split(32)), strict=True)
        self.by_texture = Distance(torch.cat(textures))
        self.by_looks = Distance(torch.cat(looks))

    def forward(self, rgb: Tensor) -> Tensor:
        logits, texture, looks = self._features(rgb)
        return torch.cat([logits[0].softmax(0), self.by_texture(texture) + self.by_looks(looks)])

    def _features(self, rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give the logits, the skin's texture from the stage before the last, and the features that the head sees."""
        backbone: Any = self.classifier.backbone
        last, stages = backbone.forward_intermediates(self.classifier.standardise(as_input(rgb)))
        rim = stages[-2].shape[-1] // 4
        texture = stages[-2][..., rim:-rim, rim:-rim].mean((2, 3))
        looks = backbone.forward_head(last, pre_logits=True)
        return backbone.get_classifier()(looks), texture, looks


def _crops(samples: Sequence[Sample], side: int) -> Tensor:
    def crops_of(sample: Sample) -> list[Array]:
        rgb = read_rgb(sample.image)
        return [box_crop(rgb, tuber.box, MARGIN, side)[0] for tuber in spread(sample.tubers, _TUBERS_OF_EACH)]

    return torch.from_numpy(np.stack([crop for crops in each(crops_of, spread(samples, _PHOTOS)) for crop in crops]))
