"""Each study's variants, and the two budgets that they can be trained at."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.models.profiles import recipes_of
from tubergrade.models.segmentation.settings import SegmenterRecipe

Keys = dict[str, Any]  # of a recipe


@dataclass(frozen=True)
class Study:
    question: str
    kind: Literal["detector", "segmenter"] | None = None  # what it trains
    variants: dict[str, Keys] = field(default_factory=dict)  # the first is the one that the others are held against
    small: Keys = field(default_factory=dict)  # the budget for two cores


# The `paper` profile's recipes, for a GPU, without what makes them those of its own two networks.
FULL: dict[str, Keys] = {
    kind: {key: value for key, value in recipe.items() if key not in ("model", "pretrained", "box_loss", "alpha")}
    for kind, recipe in recipes_of("paper").items()
}
# The small budget downloads only timm's weights, and in its few steps a mobile network needs the line's rate.
WHEN_SMALL: dict[str, Keys] = {
    "segformer": {"pretrained": False},
    "unet-shufflenetv2": {"pretrained": False, "lr": 0.003},
    "unet-mobilenetv3": {"lr": 0.003},
    "pspnet-mobilenetv2": {"lr": 0.003},
}

_YOLOV5S = {"image_size": 128, "min_tuber_size": 0, "epochs": 6, "images_per_epoch": 2000, "lr": 0.002}
_DETECTORS = _YOLOV5S | {"epochs": 4, "images_per_epoch": 800, "lr": 0.001}
_SEGMENTERS = {"image_size": 96, "epochs": 5, "tubers_per_epoch": 320, "batch_size": 8, "lr": 0.0005}

# The `line` profile's networks, with their own optimizers.
_LINE = recipes_of("line")
_LINE_DETECTOR = DetectorRecipe(**_LINE["detector"]).model_dump(
    include={"model", "optimizer", "lr", "momentum", "weight_decay", "backbone_lr_share", "class_loss"}
)
_LINE_SEGMENTER = SegmenterRecipe(**_LINE["segmenter"]).model_dump(include={"model", "backbone", "lr"})


def _yolo(model: str, box_loss: str = "giou") -> Keys:
    return {"model": model, "pretrained": False, "box_loss": box_loss}


def _named(*models: str) -> dict[str, Keys]:
    return {model: {"model": model} | ({"pretrained": False} if model == "unet" else {}) for model in models}


STUDIES = {
    "detector-ablation": Study(
        "What do Coordinate Attention (ca), and ASFF with ASPP (aa), add to YOLOv5s?",
        "detector",
        {model: _yolo(model) for model in ("yolov5s", "yolov5s-ca", "yolov5s-aa", "yolov5s-ca-aa")},
        _YOLOV5S,
    ),
    "box-loss": Study(
        "Which box loss trains YOLOv5s best? Each loss has its own scale, so a lower curve is no better box.",
        "detector",
        {loss: _yolo("yolov5s", loss) for loss in ("giou", "ciou", "alpha-iou")},
        _YOLOV5S,
    ),
    "detectors": Study(
        "How does the first paper's detector compare with others?",
        "detector",
        {
            "yolov5s": _yolo("yolov5s"),
            "faster-rcnn": {"model": "faster-rcnn", "backbone_lr_share": 0.25},
            "yolov6": _yolo("yolov6"),
            "yolox": _yolo("yolox"),
            "yolov7": _yolo("yolov7", "ciou"),
            "yolov5s-ca-aa": _yolo("yolov5s-ca-aa", "alpha-iou"),
            "line": _LINE_DETECTOR,
        },
        _DETECTORS,
    ),
    "segmenter-ablation": Study(
        "What do the encoder and CBAM add to a U-Net?",
        "segmenter",
        _named("unet", "unet-vgg", "unet-shufflenetv2", "unet-mobilenetv3", "unet-vgg-cbam"),
        _SEGMENTERS,
    ),
    "segmenters": Study(
        "How does the second paper's segmenter compare with others?",
        "segmenter",
        _named("unet-vgg-cbam", "pspnet-resnet50", "pspnet-mobilenetv2", "fcn", "deeplabv3plus", "segnet", "segformer")
        | {"line": _LINE_SEGMENTER},
        _SEGMENTERS,
    ),
    "outlines": Study("Which method best finds a tuber's outline from its box?"),
    "light": Study(
        "How well is the damage ratio measured in each light?",
        "segmenter",
        _named("unet-vgg-cbam") | {"line": _LINE_SEGMENTER},
        _SEGMENTERS,
    ),
}
