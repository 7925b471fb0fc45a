"""The network that classes one tuber from its own crop."""

from functools import partial
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.models.detection.settings import ClassifierRecipe
from tubergrade.models.layers import Standardise, as_input
from tubergrade.models.weights import with_pretrained


class ClassifierNetwork(nn.Module):
    """Any timm network, from RGB between 0 and 1 to a logit for each class."""

    def __init__(self, backbone: str, classes: int, **weights: Any) -> None:
        super().__init__()
        self.backbone = timm.create_model(backbone, num_classes=classes, drop_rate=0.3, drop_path_rate=0.1, **weights)
        # A random head's first gradients would wipe out what the backbone knows.
        network: Any = self.backbone
        for parameter in network.get_classifier().parameters():
            nn.init.zeros_(parameter)
        self.standardise = Standardise(self.backbone)

    def forward(self, rgb: Tensor) -> Tensor:
        return self.backbone(self.standardise(rgb))

    def answer(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Give the logits, and each tuber's looks as a vector of length 1."""
        network: Any = self.backbone
        features = network.forward_features(self.standardise(rgb))
        return network.forward_head(features), F.normalize(network.forward_head(features, pre_logits=True))


class Exportable(nn.Module):
    """From a uint8 RGB crop (1, S, S, 3) to each class's probability, and then its distance from the typical looks."""

    typical: Tensor

    def __init__(self, classifier: ClassifierNetwork, typical: Tensor) -> None:
        super().__init__()
        self.classifier = classifier.eval()
        self.register_buffer("typical", typical)

    def forward(self, rgb: Tensor) -> Tensor:
        logits, looks = self.classifier.answer(as_input(rgb))
        return torch.cat([logits[0].softmax(0), 1 - (looks @ self.typical.T).amax(1)])


def build(recipe: ClassifierRecipe, classes: int) -> ClassifierNetwork:
    return with_pretrained(partial(ClassifierNetwork, recipe.backbone, classes), recipe)
