"""GIoU, CIoU and Alpha-IoU, for pairs of boxes (N, 4) as x0, y0, x1, y1."""

import math

import torch
from torch import Tensor
from torchvision.ops import box_area, generalized_box_iou_loss

_TINY = 1e-7


def box_loss(name: str, predicted: Tensor, true: Tensor, alpha: float) -> Tensor:
    if name == "giou":
        return generalized_box_iou_loss(predicted, true)
    return alpha_iou_loss(predicted, true, alpha if name == "alpha-iou" else 1)


def paired_iou(first: Tensor, second: Tensor) -> Tensor:
    """Give the IoU of each box with the one in the same row."""
    shared = _shared_area(first, second)
    return shared / (box_area(first) + box_area(second) - shared)


def _shared_area(first: Tensor, second: Tensor) -> Tensor:
    return (first[:, 2:].minimum(second[:, 2:]) - first[:, :2].maximum(second[:, :2])).clamp(0).prod(1)


def alpha_iou_loss(predicted: Tensor, true: Tensor, alpha: float) -> Tensor:
    """1 - IoU^a + (distance^2 / diagonal^2)^a + (trade-off * aspect)^a. With a = 1 this is CIoU."""
    size, true_size = predicted[:, 2:] - predicted[:, :2], true[:, 2:] - true[:, :2]
    shared = _shared_area(predicted, true)
    iou = shared / (size.prod(1) + true_size.prod(1) - shared + _TINY)
    diagonal = (predicted[:, 2:].maximum(true[:, 2:]) - predicted[:, :2].minimum(true[:, :2])).square().sum(1)
    distance = ((predicted[:, :2] + predicted[:, 2:] - true[:, :2] - true[:, 2:]) / 2).square().sum(1)
    angle, true_angle = (torch.atan(sides[:, 0] / (sides[:, 1] + _TINY)) for sides in (size, true_size))
    aspect = (2 / math.pi * (angle - true_angle)) ** 2
    trade_off = (aspect / (1 - iou + aspect + _TINY)).detach()
    return 1 - iou**alpha + (distance / (diagonal + _TINY)) ** alpha + (trade_off * aspect) ** alpha
