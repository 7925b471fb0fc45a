"""Bodies and heads, put together as Ultralytics' trainer expects a model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.ops import box_convert
from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import BaseModel, DetectionModel, load_checkpoint
from ultralytics.utils.torch_utils import intersect_dicts

from tubergrade.core.errors import TubergradeError
from tubergrade.models.detection import anchors, small
from tubergrade.models.detection.blocks import ImprovedNeck
from tubergrade.models.detection.heads import Head
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.models.weights import require_no_download, with_pretrained


def assemble(body: nn.Module, head: Any) -> nn.Module:
    network: Any = BaseModel()
    network.model = nn.Sequential(_wired(body, 0, -1), _wired(head, 1, -1))
    network.save, network.yaml, network.stride = [], {}, head.stride
    return network


def stock(name: str, classes: int) -> DetectionModel:
    return DetectionModel(f"{name}.yaml", ch=3, nc=classes, verbose=False)


def yolov5s(recipe: DetectorRecipe, classes: int) -> nn.Module:
    """Build YOLOv5s with the head and the blocks that the recipe's model names."""
    network: Any = stock("yolov5s", classes)
    base, *extras = recipe.model.split("-")
    *layers, head = network.model
    channels, sources = [branch[0].conv.in_channels for branch in head.cv2], head.f
    if extras:
        layers.append(_wired(ImprovedNeck(channels, "aa" in extras, "ca" in extras), len(layers), sources))
        sources = -1
    if base == "yolov5s":
        head = Adapted(anchors.AnchorHead(anchors.plain_predictors(channels, classes), classes, recipe))
    network.model = nn.Sequential(*layers, _wired(head, len(layers), sources))
    return network


def on_timm_backbone(recipe: DetectorRecipe, classes: int) -> nn.Module:
    body = with_pretrained(partial(small.SmallBody, recipe.backbone), recipe)
    head = anchor_free_head(classes, small.small_head, small.STRIDES, bins=16)
    # Boxes start three cells wide. Ultralytics' fifteen would overlap too little with a tuber to learn from.
    for branch in head.cv2:
        branch[-1].bias.data = -0.5 * torch.arange(head.reg_max).repeat(4)
    return assemble(body, head)


def anchor_free_head(
    classes: int, branches: Callable[[int], nn.ModuleList], strides: Sequence[int], bins: int
) -> Detect:
    """Build Ultralytics' own head, with other layers."""
    head = Detect(classes, bins, ch=[small.WIDTH] * len(strides))
    head.cv2, head.cv3, head.stride = branches(4 * bins), branches(classes), torch.tensor(strides, dtype=torch.float)
    head.bias_init()
    return head


def from_file_or_random(network: Any, recipe: DetectorRecipe) -> nn.Module:
    """Load the recipe's `weights`, if it names any, into a network for which there is nothing to download."""
    require_no_download(recipe)
    if not (file := recipe.weights):
        return network
    try:
        tensors = load_checkpoint(file)[0].float().state_dict() if file.endswith(".pt") else load_file(file)
    except Exception as error:
        raise TubergradeError(f"{file} is neither an Ultralytics .pt nor a .safetensors file: {error}") from error
    # The paper's blocks put the head one place later than a stock model has it.
    stock_head, our_head = (f"model.{len(network.model) - back}." for back in (2, 1))
    moved = {name.replace(stock_head, our_head): tensor for name, tensor in tensors.items()}
    fitting = intersect_dicts(moved | tensors, network.state_dict())
    if len(fitting) < len(network.state_dict()) / 2:
        raise TubergradeError(f"{file} holds another model's weights; name a file for this variant's model")
    network.load_state_dict(fitting, strict=False)
    return network


class Adapted(nn.Module):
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


def _wired(layer: Any, position: int, sources: int | list[int]) -> nn.Module:
    """Ultralytics' forward pass reads where each layer stands, and where its inputs come from."""
    layer.i, layer.f = position, sources
    return layer
