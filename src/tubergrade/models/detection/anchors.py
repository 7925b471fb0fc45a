"""YOLOv5's anchor-based head: its anchors, its boxes, which cells answer for a tuber, and its loss."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from scipy.cluster.vq import kmeans
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.core.images import Array
from tubergrade.core.samples import Sample
from tubergrade.models.detection.box_losses import box_loss, paired_iou
from tubergrade.models.detection.heads import Head, Truth, cells_of, corners, scored
from tubergrade.models.detection.settings import DetectorRecipe

STRIDES = (8, 16, 32)
PER_CELL = 3  # anchors
_REACH = 4  # a box can be this many times its anchor, and the anchor that many times its tuber
_DRAWS = 3000  # sizes that the anchors are fitted to
# YOLOv5's weights, which it states for 640 pixels and 80 classes.
_BOX_GAIN, _LEVEL_GAINS, _SIDE, _CLASSES = 0.05, (4.0, 1.0, 0.4), 640, 80


def fit_anchors(samples: Sequence[Sample], recipe: DetectorRecipe) -> Array:
    """Widths and heights (level, anchor, 2), by k-means on the tubers as training shows them: zoomed and turned."""
    rng = np.random.default_rng(recipe.seed)
    sizes = np.concatenate([(s.boxes[:, 2:] - s.boxes[:, :2]) * recipe.image_size / max(s.size) for s in samples])
    drawn = rng.permuted(rng.choice(sizes, _DRAWS), axis=1) * rng.uniform(1 - recipe.zoom, 1 + recipe.zoom, (_DRAWS, 1))
    # In logarithms, since an anchor fits by ratio. Fewer come back if the tubers have few sizes.
    count = len(STRIDES) * PER_CELL
    anchors = np.resize(np.exp(kmeans(np.log(drawn.clip(2)), count, 5, seed=rng)[0]), (count, 2))
    return anchors[anchors.prod(1).argsort()].reshape(len(STRIDES), PER_CELL, 2)


def plain_predictors(channels: Sequence[int], classes: int) -> list[nn.Module]:
    return [nn.Conv2d(width, PER_CELL * (5 + classes), 1) for width in channels]


class AnchorHead(Head):
    """Each predictor gives, for each anchor: a box, whether any tuber is there, and the classes."""

    anchors: Tensor

    def __init__(self, predictors: Iterable[nn.Module], classes: int, recipe: DetectorRecipe) -> None:
        super().__init__()
        self.predictors, self.classes, self.recipe = nn.ModuleList(predictors), classes, recipe
        # Until they are fitted, or loaded with the weights.
        self.register_buffer("anchors", torch.tensor(STRIDES).view(-1, 1, 1) * torch.full((PER_CELL, 2), 2.0))
        for predictor, stride in zip(self.predictors, STRIDES, strict=True):
            bias = next(parameter for name, parameter in predictor.named_parameters() if name.endswith("bias"))
            # About one tuber in an image, of any class.
            bias.data.view(PER_CELL, -1)[:, 4] = -math.log(PER_CELL * (recipe.image_size / stride) ** 2)
            bias.data.view(PER_CELL, -1)[:, 5:] = math.log(0.6 / (classes - 0.99))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        return [predict(level) for predict, level in zip(self.predictors, levels, strict=True)]

    def rows(self, maps: Sequence[Tensor]) -> Tensor:
        return scored(torch.cat([self._decoded(grid, level).flatten(1, 3) for level, grid in enumerate(maps)], 1))

    def losses(self, maps: Sequence[Tensor], truth: Truth) -> dict[str, Tensor]:
        boxes = objects = classes = maps[0].new_zeros(())
        for level, grid in enumerate(maps):
            cells = self._decoded(grid, level)
            tubers, places = assign(truth, self.anchors[level], STRIDES[level], *grid.shape[2:])
            found, true, target = cells.flatten(0, 3)[places], truth.boxes[tubers], cells.new_zeros(cells.shape[:4])
            if len(tubers):
                boxes = boxes + box_loss(self.recipe.box_loss, found[:, :4], true, self.recipe.alpha).mean()
                labels = F.one_hot(truth.labels[tubers], self.classes).float()
                classes = classes + F.binary_cross_entropy_with_logits(found[:, 5:], labels)
                # The plain IoU whatever the box loss, so that choosing one changes nothing else.
                target.view(-1).scatter_reduce_(0, places, paired_iou(found[:, :4].detach(), true), "amax")
            objects = objects + _LEVEL_GAINS[level] * F.binary_cross_entropy_with_logits(cells[..., 4], target)
        return {
            "box_loss": boxes * _BOX_GAIN,
            "object_loss": objects * (self.recipe.image_size / _SIDE) ** 2,
            "class_loss": classes * self.recipe.class_loss * self.classes / _CLASSES,
        }

    def _decoded(self, grid: Tensor, level: int) -> Tensor:
        """(B, H, W, anchor, 5 + C), with corners in pixels first."""
        cells = torch.stack(grid.permute(0, 2, 3, 1).chunk(PER_CELL, -1), 3)
        doubled = 2 * cells[..., :4].sigmoid()
        centres = (doubled[..., :2] - 0.5 + cells_of(grid)[:, :, None]) * STRIDES[level]
        return torch.cat([corners(centres, doubled[..., 2:] ** 2 * self.anchors[level]), cells[..., 4:]], -1)


def assign(truth: Truth, anchors: Tensor, stride: int, height: int, width: int) -> tuple[Tensor, Tensor]:
    """Pairs of a tuber and a flat position in (image, row, column, anchor).

    A tuber gets each anchor that can reach its size, in its centre's cell and in the two nearest neighbours.
    """
    ratios = (truth.boxes[:, None, 2:] - truth.boxes[:, None, :2]) / anchors
    tubers, fitting = (ratios.maximum(1 / ratios).amax(2) < _REACH).nonzero(as_tuple=True)
    centres = (truth.boxes[tubers, :2] + truth.boxes[tubers, 2:]) / (2 * stride)
    steps = torch.tensor([[0, 0], [1, 0], [0, 1]], device=centres.device)[:, None]
    columns, rows = (centres.long() + steps * torch.where(centres.frac() < 0.5, -1, 1)).unbind(2)
    inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    places = ((truth.images[tubers] * height + rows) * width + columns) * len(anchors) + fitting
    return tubers.expand_as(places)[inside], places[inside]
