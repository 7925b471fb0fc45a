"""The detectors' names and params."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from tubergrade.recipe import Recipe, known_model
from tubergrade.settings import Settings, Share

STOCK_PREFIX = "ultralytics:"
TIMM_DETECTOR = "timm-yolo"
# The "u" is Ultralytics' anchor-free head; the paper's own YOLOv5s has anchors.
PAPER_DETECTORS = ("yolov5su", "yolov5su-ca", "yolov5su-aa", "yolov5su-ca-aa")
_STOCK = [f"{family}{scale}" for family in ("yolov5", "yolov8", "yolo11", "yolo12", "yolo26") for scale in "nsmlx"]
DETECTORS = (TIMM_DETECTOR, *PAPER_DETECTORS, *(STOCK_PREFIX + name for name in _STOCK))


class DetectorRecipe(Recipe):
    min_tuber_size: Annotated[int, Field(ge=0)] = 40  # image_size grows until the median tuber is this many pixels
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
