"""Detectors by name, as Ultralytics models."""

from functools import partial
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import BaseModel, DetectionModel, load_checkpoint
from ultralytics.utils.loss import BboxLoss, v8DetectionLoss
from ultralytics.utils.tal import bbox2dist
from ultralytics.utils.torch_utils import intersect_dicts

from tubergrade.detection.blocks import ImprovedNeck
from tubergrade.detection.box_losses import box_loss
from tubergrade.detection.settings import STOCK_PREFIX, TIMM_DETECTOR, DetectorRecipe
from tubergrade.detection.small import STRIDES, WIDTH, SmallBody, small_head
from tubergrade.errors import TubergradeError
from tubergrade.layers import as_input
from tubergrade.training import mixed_precision, with_pretrained


class Detector(DetectionModel):
    """Any detector, with the recipe's box loss. Out of training it gives boxes and class scores (B, 4 + C, N)."""

    model: Any  # its layers, with the head last
    save: list[int]
    yaml: dict[str, Any]

    def __init__(self, recipe: DetectorRecipe, classes: int) -> None:
        if recipe.model == TIMM_DETECTOR:
            self._build_small(recipe, classes)
        else:
            self._build_yolo(recipe, classes)
        self.recipe = recipe

    def _build_small(self, recipe: DetectorRecipe, classes: int) -> None:
        BaseModel.__init__(self)
        body = with_pretrained(partial(SmallBody, recipe.backbone), recipe)
        head = Detect(classes, ch=[WIDTH] * len(STRIDES))
        head.cv2, head.cv3 = small_head(4 * head.reg_max), small_head(classes)
        self.stride = head.stride = torch.tensor(STRIDES, dtype=torch.float)
        head.bias_init()
        # Boxes start three cells wide. Ultralytics' fifteen would overlap too little with a tuber to learn from.
        for branch in head.cv2:
            branch[-1].bias.data = -0.5 * torch.arange(head.reg_max).repeat(4)
        self.model, self.save, self.yaml = nn.Sequential(_wired(body, 0, -1), _wired(head, 1, -1)), [], {}

    def _build_yolo(self, recipe: DetectorRecipe, classes: int) -> None:
        stock = recipe.model.startswith(STOCK_PREFIX)
        if recipe.pretrained and not (recipe.weights or recipe.start_from):
            raise TubergradeError(
                f"{recipe.model} has no pretrained weights to download. Name a file (such as Ultralytics' COCO .pt) as "
                "this variant's `weights` in params.yaml, or set `pretrained: false` to start from random weights."
            )
        super().__init__(f"{recipe.model.removeprefix(STOCK_PREFIX) if stock else 'yolov5s'}.yaml", 3, classes, False)
        if recipe.weights:
            self._start_from(recipe.weights)
        if extras := [] if stock else recipe.model.split("-")[1:]:
            *layers, head = self.model
            channels = [branch[0].conv.in_channels for branch in head.cv2]
            neck = _wired(ImprovedNeck(channels, fusion="aa" in extras, attention="ca" in extras), head.i, head.f)
            self.model = nn.Sequential(*layers, neck, _wired(head, head.i + 1, -1))

    def _start_from(self, file: str) -> None:
        try:
            tensors = load_checkpoint(file)[0].float().state_dict() if file.endswith(".pt") else load_file(file)
        except Exception as error:
            raise TubergradeError(f"{file} is neither an Ultralytics .pt nor a .safetensors file: {error}") from error
        fitting = intersect_dicts(tensors, self.state_dict())
        if len(fitting) < len(self.state_dict()) / 2:
            raise TubergradeError(f"{file} holds another model's weights; name a file for this variant's model")
        self.load_state_dict(fitting, strict=False)

    def init_criterion(self) -> Any:
        criterion = super().init_criterion()
        # YOLO26 has two heads and no distribution over box sides; it keeps its own loss.
        if type(criterion) is v8DetectionLoss:
            criterion.bbox_loss = _BoxLoss(criterion.reg_max, self.recipe)
        return criterion

    def loss(self, batch: dict[str, Any], preds: Any = None) -> Any:
        if preds is None:
            with mixed_precision(batch["img"].device):
                preds = self.forward(batch["img"].contiguous(memory_format=torch.channels_last))
        # Box corners need more digits than bfloat16 has.
        return super().loss(batch, _in_float32(preds))


def _in_float32(outputs: Any) -> Any:
    if isinstance(outputs, dict):
        return {name: value if name == "feats" else _in_float32(value) for name, value in outputs.items()}
    return outputs.float() if isinstance(outputs, Tensor) else outputs


def _wired(layer: Any, position: int, sources: int | list[int]) -> nn.Module:
    """Ultralytics' forward pass reads where each layer stands, and where its inputs come from."""
    layer.i, layer.f = position, sources
    return layer


class _BoxLoss(BboxLoss):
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
        overlap = box_loss(self.recipe.box_loss, boxes[assigned], true_boxes[assigned], self.recipe.alpha)
        bins = self.dfl_loss.reg_max
        sides = self.dfl_loss(
            distributions[assigned].view(-1, bins), bbox2dist(anchors, true_boxes, bins - 1)[assigned]
        )
        return (overlap * weights).sum(), (sides[:, 0] * weights).sum()


class Exportable(nn.Module):
    """From uint8 RGB (1, H, W, 3), of any size in steps of 32, to rows of corners and class scores (N, 4 + C)."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector.eval()
        head: Any = detector.model[-1]
        head.export = head.dynamic = head.xyxy = True
        head.end2end = False
        # The nodes that INT8 harms: those that work out boxes and scores, and a MobileNet's first stages and gates.
        decoding = rf"/detector/model\.{head.i}/(?!cv).*|.*/cv[23]\.\d\.\d/Conv"
        self.sensitive = rf"{decoding}|.*/(conv_stem|backbone/bn1|blocks\.[01]|se)/.*"

    def forward(self, rgb: Tensor) -> Tensor:
        return self.detector(as_input(rgb))[0].T
