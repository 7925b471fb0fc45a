"""Losses as Ultralytics' trainer calls them."""

from typing import Any

from torch import Tensor
from torchvision.ops import box_convert
from ultralytics.utils.loss import BboxLoss
from ultralytics.utils.tal import bbox2dist

from tubergrade.models.detection.box_losses import box_loss
from tubergrade.models.detection.heads import Head, Truth
from tubergrade.models.detection.settings import DetectorRecipe


class BoxLoss(BboxLoss):
    """The recipe's, for Ultralytics' own head."""

    def __init__(self, reg_max: int, recipe: DetectorRecipe) -> None:
        super().__init__(reg_max)
        self.recipe = recipe

    def forward(
        self,
        distributions: Tensor,
        boxes: Tensor,
        anchors: Tensor,
        true_boxes: Tensor,
        true_scores: Tensor,
        total: Tensor,
        assigned: Tensor,
        *_: Tensor,
    ) -> tuple[Tensor, Tensor]:
        weights = true_scores[assigned].sum(-1) / total
        overlap = box_loss(self.recipe.box_loss, boxes[assigned], true_boxes[assigned], self.recipe.alpha) @ weights
        if self.dfl_loss is None:
            return overlap, overlap.new_zeros(())
        bins = self.dfl_loss.reg_max
        sides = self.dfl_loss(
            distributions[assigned].view(-1, bins), bbox2dist(anchors, true_boxes, bins - 1)[assigned]
        )
        return overlap, sides[:, 0] @ weights


def head_loss(head: Head, outputs: Any, batch: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
    """The total for the batch, and its parts for one image."""
    maps = outputs[1] if isinstance(outputs, tuple) else outputs
    count, _, height, width = batch["img"].shape
    boxes = box_convert(batch["bboxes"], "cxcywh", "xyxy") * batch["bboxes"].new_tensor([width, height] * 2)
    parts = head.losses(maps, Truth(batch["batch_idx"].long(), batch["cls"].view(-1).long(), boxes))
    return count * sum(parts.values()), {name: part.detach() for name, part in parts.items()}
