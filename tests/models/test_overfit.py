"""Every network can learn a few images by heart, through the trainers. Run by `make test-overfit`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from networks import DETECTOR_NAMES, SEGMENTERS

from tubergrade.core.geometry import trace
from tubergrade.core.images import write_image
from tubergrade.core.samples import Sample, Tuber
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.training import detector as detection
from tubergrade.training import segmenter as segmentation
from tubergrade.training.checkpoints import finish

pytestmark = pytest.mark.overfit
CLASSES = ["pale", "green"]
LARGE = ("unet", "segnet", "fcn", "pspnet-resnet50", "deeplabv3plus")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Four images of one ellipse with one dark spot."""
    folder, own = tmp_path_factory.mktemp("few"), []
    ys, xs = np.mgrid[:64, :64] + 0.5
    for n, (x, y, a, b) in enumerate([(26, 30, 20, 14), (38, 26, 14, 19), (30, 38, 22, 17), (36, 34, 16, 13)]):
        mask = (np.hypot((xs - x) / a, (ys - y) / b) < 1).astype(np.uint8)
        mask[np.hypot(xs - x - 3, ys - y + 2) < 7] = 2
        colours = np.array([(30, 30, 40), (90, 190, 80) if n % 2 else (220, 190, 130), (110, 50, 30)], np.uint8)
        write_image(image := Path(folder, f"{n}.png"), colours[mask])
        write_image(marks := Path(folder, f"{n}-mask.png"), mask)
        tuber = Tuber((x - a, y - b, x + a, y + b), CLASSES[n % 2], trace(mask))
        own.append(Sample("few", image.name, image, str(n), (64, 64), (tuber,), marks))
    return {"train": [replace(sample, copy=str(n)) for n in range(50) for sample in own], "val": own}


def curve_of(trainer, recipe, names, samples, folder):
    trainer.train(recipe, names, samples, folder / "checkpoint.pt", None)
    curve, _ = finish(folder / "checkpoint.pt", folder / "weights")
    for file in folder.iterdir():
        file.unlink()
    return curve


@pytest.mark.parametrize("name", DETECTOR_NAMES)
def test_a_detector_overfits(name, samples, tmp_path):
    lr, epochs = 0.0002 if name == "faster-rcnn" else 0.001, 7 if name == "yolov5s-ca-aa" else 4
    recipe = DetectorRecipe(model=name, pretrained=False, image_size=64, epochs=epochs, batch_size=4, lr=lr, zoom=0.0)
    assert max(row["val_mAP50"] for row in curve_of(detection, recipe, CLASSES, samples, tmp_path)) > 0.9


@pytest.mark.parametrize("name", SEGMENTERS)
def test_a_segmenter_overfits(name, samples, tmp_path):
    epochs, lr = (1, 0.0005) if "vgg" in name else (2, 0.002) if name in LARGE else (4, 0.005)
    recipe = SegmenterRecipe(model=name, pretrained=False, image_size=64, epochs=epochs, batch_size=4, lr=lr)
    last = curve_of(segmentation, recipe, ["spot"], samples, tmp_path)[-1]
    assert last["val_outline_IoU"] > 0.85 and last["val_defect_IoU"] > 0.7
