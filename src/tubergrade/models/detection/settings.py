"""The detectors' names and params."""

from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import Field, field_validator

from tubergrade.core.errors import TubergradeError
from tubergrade.core.settings import Count, Settings, Share
from tubergrade.models.recipe import Recipe, known_model

STOCK_PREFIX = "ultralytics:"
TIMM_DETECTOR, TWO_STAGE = "timm-yolo", "faster-rcnn"
# The "u" is Ultralytics' anchor-free head; the paper's own YOLOv5s has anchors.
_PAPER = [f"yolov5s{head}{blocks}" for head in ("", "u") for blocks in ("", "-ca", "-aa", "-ca-aa")]
_OPTIONAL = ("yolox", "yolov7")
_STOCK = [f"{family}{scale}" for family in ("yolov5", "yolov8", "yolo11", "yolo12", "yolo26") for scale in "nsmlx"]
DETECTORS = (TIMM_DETECTOR, *_PAPER, TWO_STAGE, "yolov6", *_OPTIONAL, *(STOCK_PREFIX + name for name in _STOCK))


class DetectorRecipe(Recipe):
    min_tuber_size: Annotated[int, Field(ge=0)] = 40  # image_size grows until the median tuber is this many pixels
    images_per_epoch: Count | None = None  # at most; the next epoch goes on with the others
    mosaic: Share = 0.0
    zoom: Annotated[Share, Field(lt=1)] = 0.3
    backbone_lr_share: Share = 1.0  # of `lr`, for a timm backbone
    class_loss: Annotated[float, Field(gt=0)] = 0.5  # its weight; the box loss has 7.5
    box_loss: Literal["giou", "ciou", "alpha-iou"] = "ciou"
    alpha: Annotated[float, Field(ge=1)] = 3

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        return known_model(name, DETECTORS)


class DetectorExport(Settings):
    int8: bool = True


def require_library(model: str) -> None:
    if model in _OPTIONAL and not find_spec("libreyolo"):
        raise TubergradeError(
            f"{model} needs tubergrade's `baselines` extra. To keep OpenCV headless, install it as "
            "`pip install --no-deps libreyolo==1.6.0`"
        )
