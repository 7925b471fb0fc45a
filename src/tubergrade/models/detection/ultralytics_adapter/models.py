"""Any detector, as Ultralytics trains it and as it is exported."""

from functools import partial
from typing import Any

from torch import Tensor, nn
from ultralytics.nn.tasks import BaseModel, DetectionModel
from ultralytics.utils.loss import v8DetectionLoss

from tubergrade.core.errors import TubergradeError
from tubergrade.models.detection.heads import Head
from tubergrade.models.detection.settings import TIMM_DETECTOR, TWO_STAGE, DetectorRecipe
from tubergrade.models.detection.ultralytics_adapter.blocks import merge_branches
from tubergrade.models.detection.ultralytics_adapter.losses import BoxLoss, head_loss
from tubergrade.models.layers import as_input
from tubergrade.models.precision import memory_format, mixed_precision
from tubergrade.models.registry import builder_of


class DetectorNetwork(DetectionModel):
    """Any detector, with the recipe's box loss. Out of training it gives boxes and class scores (B, 4 + C, N)."""

    model: Any  # its layers, with the head last
    save: list[int]
    yaml: dict[str, Any]

    def __init__(self, recipe: DetectorRecipe, classes: int) -> None:
        built = builder_of("detector", recipe.model)(recipe, classes)
        if not isinstance(built, BaseModel):
            raise TubergradeError(f"the builder of {recipe.model} must return an Ultralytics DetectionModel")
        BaseModel.__init__(self)
        self.model, self.save, self.yaml, self.stride = built.model, built.save, built.yaml, built.stride
        self.recipe = recipe

    @property
    def head(self) -> nn.Module:
        return getattr(self.model[-1], "head", self.model[-1])

    @property
    def pretrained_backbone(self) -> nn.Module | None:
        return self.model[0].backbone if self.recipe.model in (TIMM_DETECTOR, TWO_STAGE) else None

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
            rgb = batch["img"]
            with mixed_precision(rgb.device):
                preds = self.forward(rgb.contiguous(memory_format=memory_format(rgb.device)))
        # Box corners need more digits than bfloat16 has.
        return super().loss(batch, _in_float32(preds))


def _in_float32(outputs: Any) -> Any:
    if isinstance(outputs, dict):
        return {name: value if name == "feats" else _in_float32(value) for name, value in outputs.items()}
    if isinstance(outputs, list):
        return list(map(_in_float32, outputs))
    return outputs.float() if isinstance(outputs, Tensor) else outputs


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
