"""Torchvision's Faster R-CNN, on a ResNet-50 with a feature pyramid."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool

from tubergrade.models.detection.heads import Head, Truth
from tubergrade.models.layers import RESNET, Standardise

_WIDTH, _FINEST = 256, 4
_SIDE = 640  # torchvision's sizes and counts apply here, and are scaled to other sizes


class ResNetPyramid(nn.Module):
    out_channels = _WIDTH

    def __init__(self, **weights: Any) -> None:
        super().__init__()
        self.backbone = timm.create_model(RESNET, features_only=True, out_indices=(1, 2, 3, 4), **weights)
        self.standardise = Standardise(self.backbone)
        stages: Any = self.backbone.feature_info
        self.pyramid = FeaturePyramidNetwork(stages.channels(), _WIDTH, LastLevelMaxPool())

    def forward(self, rgb: Tensor) -> list[Tensor]:
        return list(self.pyramid(_named(self.backbone(self.standardise(rgb)))).values())


class TwoStageHead(Head):
    """Its work depends on what it proposes, so all of it is done on the levels in float32."""

    def __init__(self, body: ResNetPyramid, classes: int, side: int) -> None:
        super().__init__()
        scale = side / _SIDE
        self.proposals = max(48, round(300 * scale**2))
        model = FasterRCNN(
            body,
            classes + 1,
            rpn_anchor_generator=AnchorGenerator([(32 * 2**n * scale,) for n in range(5)], [(0.5, 1.0, 2.0)] * 5),
            rpn_pre_nms_top_n_train=max(200, round(2000 * scale**2)),
            rpn_pre_nms_top_n_test=max(100, round(1000 * scale**2)),
            rpn_post_nms_top_n_test=self.proposals,
            box_roi_pool=MultiScaleRoIAlign(["0", "1", "2", "3"], 7, 2, canonical_scale=round(224 * scale)),
            box_batch_size_per_image=max(32, round(512 * scale**2)),
        )
        self.rpn, self.regions = model.rpn, model.roi_heads

    def forward(self, levels: Sequence[Tensor]) -> Sequence[Tensor]:
        return levels

    def rows(self, maps: Sequence[Tensor]) -> Tensor:
        """One for each proposal, with its likeliest class's box. Empty boxes make up the number."""
        images, regions = _images_of(maps), self.regions
        found, _ = self.rpn(images, _named(maps))
        proposals = [
            torch.cat([proposed, proposed.new_zeros(self.proposals, 4)])[: self.proposals] for proposed in found
        ]
        pooled = regions.box_roi_pool(_named(maps), proposals, images.image_sizes)
        logits, shifts = regions.box_predictor(regions.box_head(pooled))
        scores, boxes = logits.softmax(1)[:, 1:], regions.box_coder.decode(shifts, proposals)[:, 1:]
        likeliest = boxes.gather(1, scores.argmax(1).view(-1, 1, 1).expand(-1, 1, 4))[:, 0]
        return torch.cat([likeliest, scores], 1).view(len(proposals), self.proposals, -1)

    def losses(self, maps: Sequence[Tensor], truth: Truth) -> dict[str, Tensor]:
        images, was_training = _images_of(maps), self.training
        chosen = [truth.images == image for image in range(len(maps[0]))]
        targets = [{"boxes": truth.boxes[in_photo], "labels": truth.labels[in_photo] + 1} for in_photo in chosen]
        # Torchvision gives losses only in training mode, which changes nothing else in these layers.
        self.train()
        proposals, first = self.rpn(images, _named(maps), targets)
        _, second = self.regions(_named(maps), proposals, images.image_sizes, targets)
        self.train(was_training)
        return {
            "box_loss": first["loss_rpn_box_reg"] + second["loss_box_reg"],
            "object_loss": first["loss_objectness"],
            "class_loss": second["loss_classifier"],
        }


def _named(levels: Sequence[Tensor]) -> dict[str, Tensor]:
    return {str(n): level for n, level in enumerate(levels)}


def _images_of(levels: Sequence[Tensor]) -> ImageList:
    """Only their size is read."""
    images = F.interpolate(levels[0][:, :1].detach(), scale_factor=float(_FINEST))
    return ImageList(images, [images.shape[2:]] * len(images))
