"""Any segmenter, as it is trained and as it is exported."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.core.samples import BACKGROUND, FIRST_DEFECT, SOUND
from tubergrade.models.layers import as_input
from tubergrade.models.registry import builder_of
from tubergrade.models.segmentation.settings import SegmenterRecipe


def build(recipe: SegmenterRecipe, defects: int) -> nn.Module:
    return builder_of("segmenter", recipe.model)(recipe, FIRST_DEFECT + defects)


class Exportable(nn.Module):
    """From a uint8 RGB crop (1, S, S, 3) to three planes: how surely tuber, how surely defect, and which defect.

    The first two are logits, so that they can be enlarged to the photo's size before they are cut at zero.
    """

    def __init__(self, segmenter: nn.Module) -> None:
        super().__init__()
        self.segmenter = segmenter.eval()

    def forward(self, rgb: Tensor) -> Tensor:
        return planes(self.segmenter(as_input(rgb)))[0]


def planes(scores: Tensor) -> Tensor:
    sound, defects = scores[:, SOUND], scores[:, FIRST_DEFECT:]
    if not defects.shape[1]:
        return (sound - scores[:, BACKGROUND])[:, None]
    # Any kind against sound surface, and any surface against background: doubt between kinds is no doubt of a defect.
    if defects.shape[1] == 1:
        defect, kind = defects[:, 0], torch.full_like(sound, FIRST_DEFECT)
    else:
        defect, kind = defects.logsumexp(1), defects.argmax(1) + FIRST_DEFECT
    tuber = sound + F.softplus(defect - sound) - scores[:, BACKGROUND]
    return torch.stack([tuber, defect - sound, kind.to(scores.dtype)], 1)
