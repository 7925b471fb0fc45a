"""YOLOX-S and YOLOv7, from the optional LibreYOLO, whose version is pinned."""

from collections.abc import Sequence
from typing import Any

import torch
from libreyolo.models.yolo7.net import YOLOv7Model
from libreyolo.models.yolox.nn import LibreYOLOXModel
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import box_convert

from tubergrade.models.detection.anchors import STRIDES, AnchorHead
from tubergrade.models.detection.heads import Head, Truth, cells_of, corners, scored
from tubergrade.models.detection.settings import DetectorRecipe

_PRIOR = 0.01  # of every score


def yolov7(classes: int, recipe: DetectorRecipe) -> tuple[nn.Module, Head]:
    """Its head's maps are YOLOv5's, so it gets fitted anchors and that loss."""
    body = YOLOv7Model(classes)
    head = AnchorHead(body.layers[-1].heads, classes, recipe)
    body.layers[-1] = nn.Identity()
    return body, head


def yolox(classes: int) -> tuple[nn.Module, Head]:
    model = LibreYOLOXModel("s", classes)
    model.head.initialize_biases(_PRIOR)
    return _In255(model.backbone), _YoloxHead(model.head)


class _In255(nn.Sequential):
    def forward(self, rgb: Tensor) -> list[Tensor]:
        return list(super().forward(255 * rgb))


class _YoloxHead(Head):
    """The library's layers and SimOTA loss. Its own forward pass would work out boxes in bfloat16."""

    def __init__(self, layers: Any) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        layers, maps = self.layers, []
        for n, level in enumerate(levels):
            shared = layers.stems[n](level)
            box, kind = layers.reg_convs[n](shared), layers.cls_convs[n](shared)
            maps.append(torch.cat([layers.reg_preds[n](box), layers.obj_preds[n](box), layers.cls_preds[n](kind)], 1))
        return maps

    def rows(self, maps: Sequence[Tensor]) -> Tensor:
        cells = self._decoded(maps)
        return scored(torch.cat([corners(cells[..., :2], cells[..., 2:4]), cells[..., 4:]], -1))

    def losses(self, maps: Sequence[Tensor], truth: Truth) -> dict[str, Tensor]:
        tubers = torch.cat([truth.labels[:, None], box_convert(truth.boxes, "xyxy", "cxcywh")], 1)
        labels = pad_sequence([tubers[truth.images == image] for image in range(len(maps[0]))], batch_first=True)
        columns, rows = ([cells_of(grid)[..., axis].reshape(1, -1) for grid in maps] for axis in (0, 1))
        strides = [torch.full_like(row, stride) for row, stride in zip(rows, STRIDES, strict=True)]
        found = self.layers.get_losses(None, columns, rows, strides, labels, self._decoded(maps), [], torch.float32)
        return {"box_loss": found["iou_loss"], "object_loss": found["obj_loss"], "class_loss": found["cls_loss"]}

    def _decoded(self, maps: Sequence[Tensor]) -> Tensor:
        """(B, N, 5 + C), with centres and sizes in pixels first."""
        levels = []
        for grid, stride in zip(maps, STRIDES, strict=True):
            cells = grid.permute(0, 2, 3, 1)
            centres, sizes = (cells[..., :2] + cells_of(grid)) * stride, cells[..., 2:4].clamp(max=10).exp() * stride
            levels.append(torch.cat([centres, sizes, cells[..., 4:]], -1).flatten(1, 2))
        return torch.cat(levels, 1)
