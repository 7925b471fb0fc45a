"""tubergrade's own detectors."""

from typing import TYPE_CHECKING

from tubergrade.models.detection.settings import TIMM_DETECTOR, TWO_STAGE, DetectorRecipe, require_library
from tubergrade.models.registry import register_detector

if TYPE_CHECKING:
    from torch.nn import Module

STOCK_PREFIX = "ultralytics:"
# The "u" is Ultralytics' anchor-free head; the paper's own YOLOv5s has anchors.
_PAPER = [f"yolov5s{head}{blocks}" for head in ("", "u") for blocks in ("", "-ca", "-aa", "-ca-aa")]
_FAMILIES = ("yolov5", "yolov8", "yolo11", "yolo12", "yolo26")
_STOCK = [f"{STOCK_PREFIX}{family}{scale}" for family in _FAMILIES for scale in "nsmlx"]


@register_detector(TIMM_DETECTOR)
def timm_yolo(recipe: DetectorRecipe, classes: int) -> Module:
    from tubergrade.models.detection.ultralytics_adapter import assembly

    return assembly.on_timm_backbone(recipe, classes)


@register_detector(*_PAPER)
def yolov5s(recipe: DetectorRecipe, classes: int) -> Module:
    from tubergrade.models.detection.ultralytics_adapter import assembly

    return assembly.from_file_or_random(assembly.yolov5s(recipe, classes), recipe)


@register_detector(TWO_STAGE)
def faster_rcnn(recipe: DetectorRecipe, classes: int) -> Module:
    from tubergrade.models.detection.faster_rcnn import ResNetPyramid, TwoStageHead
    from tubergrade.models.detection.ultralytics_adapter import assembly
    from tubergrade.models.weights import with_pretrained

    body = with_pretrained(ResNetPyramid, recipe)
    return assembly.assemble(body, assembly.Adapted(TwoStageHead(body, classes, recipe.image_size)))


@register_detector("yolov6")
def yolov6(recipe: DetectorRecipe, classes: int) -> Module:
    from tubergrade.models.detection.anchors import STRIDES
    from tubergrade.models.detection.ultralytics_adapter import assembly
    from tubergrade.models.detection.yolov6 import Yolov6Body, yolov6_head

    network = assembly.assemble(Yolov6Body(), assembly.anchor_free_head(classes, yolov6_head, STRIDES, bins=1))
    return assembly.from_file_or_random(network, recipe)


@register_detector("yolox", "yolov7")
def from_libreyolo(recipe: DetectorRecipe, classes: int) -> Module:
    require_library(recipe.model)
    from tubergrade.models.detection.libreyolo_nets import yolov7, yolox
    from tubergrade.models.detection.ultralytics_adapter import assembly

    body, head = yolox(classes) if recipe.model == "yolox" else yolov7(classes, recipe)
    return assembly.from_file_or_random(assembly.assemble(body, assembly.Adapted(head)), recipe)


@register_detector(*_STOCK)
def stock(recipe: DetectorRecipe, classes: int) -> Module:
    from tubergrade.models.detection.ultralytics_adapter import assembly

    return assembly.from_file_or_random(assembly.stock(recipe.model.removeprefix(STOCK_PREFIX), classes), recipe)
