"""The detectors' params."""

from importlib.util import find_spec
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from tubergrade.core.errors import TubergradeError
from tubergrade.core.settings import Count, Settings, Share
from tubergrade.models.recipe import Recipe
from tubergrade.models.registry import Kind

TIMM_DETECTOR, TWO_STAGE = "timm-yolo", "faster-rcnn"
_OPTIONAL = ("yolox", "yolov7")


class ClassifierRecipe(Recipe):
    model: Literal["timm-classifier"] = "timm-classifier"
    start_from: None = None  # it follows its detector's
    image_size: Annotated[int, Field(ge=64, le=512, multiple_of=32)] = 128
    epochs: Count = 8
    tubers_per_epoch: Count = 3000  # a smaller set is repeated
    batch_size: Annotated[int, Field(ge=2, multiple_of=2)] = 32  # two crops of each tuber
    lr: Annotated[float, Field(gt=0)] = 0.0007
    swap_ground: Share = 0.8  # of the crops


class DetectorRecipe(Recipe):
    kind: ClassVar[Kind] = "detector"
    min_tuber_size: Annotated[int, Field(ge=0)] = 40  # image_size grows until the median tuber is this many pixels
    images_per_epoch: Count | None = None  # at most; the next epoch goes on with the others
    mosaic: Share = 0.0
    zoom: Annotated[Share, Field(lt=1)] = 0.3
    backbone_lr_share: Share = 1.0  # of `lr`, for a timm backbone
    class_loss: Annotated[float, Field(gt=0)] = 0.5  # its weight; the box loss has 7.5
    box_loss: Literal["giou", "ciou", "alpha-iou"] = "ciou"
    alpha: Annotated[float, Field(ge=1)] = 3
    classifier: ClassifierRecipe | None = None  # with one, the detector only finds tubers, and trains on the scenes

    @property
    def weight_files(self) -> dict[str, str]:
        files = super().weight_files
        if self.classifier and self.classifier.weights:
            files["classifier.weights"] = self.classifier.weights
        return files


class DetectorExport(Settings):
    int8: bool = True


def require_library(model: str) -> None:
    if model in _OPTIONAL and not find_spec("libreyolo"):
        raise TubergradeError(
            f"{model} needs tubergrade's `baselines` extra. To keep OpenCV headless, install it as "
            "`pip install --no-deps libreyolo==1.6.0`"
        )
