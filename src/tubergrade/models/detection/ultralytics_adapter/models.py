"""Detectors by name, as Ultralytics models."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.ops import box_convert
from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import BaseModel, DetectionModel, load_checkpoint
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.torch_utils import intersect_dicts

from tubergrade.core.errors import TubergradeError
from tubergrade.models.detection import anchors, small, yolov6
from tubergrade.models.detection.blocks import ImprovedNeck
from tubergrade.models.detection.faster_rcnn import ResNetPyramid, TwoStageHead
from tubergrade.models.detection.heads import Head
from tubergrade.models.detection.settings import STOCK_PREFIX, TIMM_DETECTOR, TWO_STAGE, DetectorRecipe, require_library
from tubergrade.models.detection.ultralytics_adapter.blocks import merge_branches
from tubergrade.models.detection.ultralytics_adapter.losses import BoxLoss, head_loss
from tubergrade.models.layers import as_input
from tubergrade.models.precision import mixed_precision
from tubergrade.models.weights import require_no_download, with_pretrained


class DetectorNetwork(DetectionModel):
    """Any detector, with the recipe's box loss. Out of training it gives boxes and class scores (B, 4 + C, N)."""

    model: Any  # its layers, with the head last
    save: list[int]
    yaml: dict[str, Any]

    def __init__(self, recipe: DetectorRecipe, classes: int) -> None:
        if recipe.model == TIMM_DETECTOR:
            self._assemble(*_small(recipe, classes))
        elif recipe.model == TWO_STAGE:
            body = with_pretrained(ResNetPyramid, recipe)
            self._assemble(body, _Adapted(TwoStageHead(body, classes, recipe.image_size)))
        else:
            require_no_download(recipe)
            self._build_yolo(recipe, classes)
            if recipe.weights:
                self._start_from(recipe.weights)
        self.recipe = recipe

    @property
    def head(self) -> nn.Module:
        return getattr(self.model[-1], "head", self.model[-1])

    @property
    def pretrained_backbone(self) -> nn.Module | None:
        return self.model[0].backbone if self.recipe.model in (TIMM_DETECTOR, TWO_STAGE) else None

    def _assemble(self, body: nn.Module, head: Any) -> None:
        BaseModel.__init__(self)
        self.model, self.save, self.yaml = nn.Sequential(_wired(body, 0, -1), _wired(head, 1, -1)), [], {}
        self.stride = head.stride

    def _build_yolo(self, recipe: DetectorRecipe, classes: int) -> None:
        if recipe.model.startswith(STOCK_PREFIX):
            super().__init__(f"{recipe.model.removeprefix(STOCK_PREFIX)}.yaml", 3, classes, False)
        elif recipe.model == "yolov6":
            self._assemble(yolov6.Yolov6Body(), _detect(classes, yolov6.yolov6_head, anchors.STRIDES, bins=1))
        elif recipe.model in ("yolox", "yolov7"):
            require_library(recipe.model)
            from tubergrade.models.detection.libreyolo_nets import yolov7, yolox

            body, head = yolox(classes) if recipe.model == "yolox" else yolov7(classes, recipe)
            self._assemble(body, _Adapted(head))
        else:
            self._build_yolov5s(recipe, classes)

    def _build_yolov5s(self, recipe: DetectorRecipe, classes: int) -> None:
        super().__init__("yolov5s.yaml", 3, classes, False)
        base, *extras = recipe.model.split("-")
        *layers, head = self.model
        channels, sources = [branch[0].conv.in_channels for branch in head.cv2], head.f
        if extras:
            layers.append(_wired(ImprovedNeck(channels, "aa" in extras, "ca" in extras), len(layers), sources))
            sources = -1
        if base == "yolov5s":
            head = _Adapted(anchors.AnchorHead(anchors.plain_predictors(channels, classes), classes, recipe))
        self.model = nn.Sequential(*layers, _wired(head, len(layers), sources))

    def _start_from(self, file: str) -> None:
        try:
            tensors = load_checkpoint(file)[0].float().state_dict() if file.endswith(".pt") else load_file(file)
        except Exception as error:
            raise TubergradeError(f"{file} is neither an Ultralytics .pt nor a .safetensors file: {error}") from error
        # The paper's blocks put the head one place later than a stock model has it.
        stock_head, own_head = (f"model.{len(self.model) - back}." for back in (2, 1))
        moved = {name.replace(stock_head, own_head): own for name, own in tensors.items()}
        fitting = intersect_dicts(moved | tensors, self.state_dict())
        if len(fitting) < len(self.state_dict()) / 2:
            raise TubergradeError(f"{file} holds another model's weights; name a file for this variant's model")
        self.load_state_dict(fitting, strict=False)

    def init_criterion(self) -> Any:
        if isinstance(self.head, Head):
            return partial(head_loss, self.head)
        criterion = super().init_criterion()
        # YOLO26 has two heads and no distribution over box sides; it keeps its own loss.
        if type(criterion) is v8DetectionLoss:
            criterion.bbox_loss = BoxLoss(criterion.reg_max, self.recipe)
        return criterion

    def loss(self, batch: dict[str, Any], preds: Any = None) -> Any:
        if preds is None:
            with mixed_precision(batch["img"].device):
                preds = self.forward(batch["img"].contiguous(memory_format=torch.channels_last))
        # Box corners need more digits than bfloat16 has.
        return super().loss(batch, _in_float32(preds))


def _small(recipe: DetectorRecipe, classes: int) -> tuple[nn.Module, Detect]:
    body = with_pretrained(partial(small.SmallBody, recipe.backbone), recipe)
    head = _detect(classes, small.small_head, small.STRIDES, bins=16)
    # Boxes start three cells wide. Ultralytics' fifteen would overlap too little with a tuber to learn from.
    for branch in head.cv2:
        branch[-1].bias.data = -0.5 * torch.arange(head.reg_max).repeat(4)
    return body, head


def _detect(classes: int, branches: Callable[[int], nn.ModuleList], strides: Sequence[int], bins: int) -> Detect:
    """Ultralytics' anchor-free head, with other layers."""
    head = Detect(classes, bins, ch=[small.WIDTH] * len(strides))
    head.cv2, head.cv3, head.stride = branches(4 * bins), branches(classes), torch.tensor(strides, dtype=torch.float)
    head.bias_init()
    return head


class _Adapted(nn.Module):
    """A head that answers as Ultralytics' own does."""

    export, max_det = False, 300

    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head, self.stride = head, torch.tensor(anchors.STRIDES, dtype=torch.float)

    def forward(self, levels: Sequence[Tensor]) -> Any:
        maps = list(self.head(levels))
        if self.training:
            return maps
        rows = self.head.rows(maps)
        if self.export:
            return rows.transpose(1, 2)
        return torch.cat([box_convert(rows[..., :4], "xyxy", "cxcywh"), rows[..., 4:]], 2).mT, maps


def _in_float32(outputs: Any) -> Any:
    if isinstance(outputs, dict):
        return {name: value if name == "feats" else _in_float32(value) for name, value in outputs.items()}
    if isinstance(outputs, list):
        return list(map(_in_float32, outputs))
    return outputs.float() if isinstance(outputs, Tensor) else outputs


def _wired(layer: Any, position: int, sources: int | list[int]) -> nn.Module:
    """Ultralytics' forward pass reads where each layer stands, and where its inputs come from."""
    layer.i, layer.f = position, sources
    return layer


class Exportable(nn.Module):
    """From uint8 RGB (1, H, W, 3), of any size in steps of 32, to rows of corners and class scores (N, 4 + C)."""

    def __init__(self, detector: DetectorNetwork) -> None:
        super().__init__()
        self.detector = detector.eval()
        merge_branches(detector)
        head: Any = detector.model[-1]
        head.export = head.dynamic = head.xyxy = True
        head.end2end = False
        # The nodes that INT8 harms: those that work out boxes and scores, and a MobileNet's first stages and gates.
        decoding = rf"/detector/model\.{head.i}/(?!cv).*|.*/cv[23]\.\d\.\d/Conv"
        self.sensitive = rf"{decoding}|.*/(conv_stem|backbone/bn1|blocks\.[01]|se)/.*"

    def forward(self, rgb: Tensor) -> Tensor:
        return self.detector(as_input(rgb))[0].T
