"""The network that classes one tuber from its own crop."""

from functools import partial
from typing import Any

import timm
from torch import Tensor, nn

from tubergrade.models.detection.settings import ClassifierRecipe
from tubergrade.models.layers import Standardise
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


def build(recipe: ClassifierRecipe, classes: int) -> ClassifierNetwork:
    return with_pretrained(partial(ClassifierNetwork, recipe.backbone, classes), recipe)
