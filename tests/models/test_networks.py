from functools import partial

import numpy as np
import pytest
import torch
from builders import pixels
from networks import DETECTOR_NAMES, DETECTORS, SEGMENTERS
from safetensors.torch import save_model
from torchvision.ops import complete_box_iou_loss

from tubergrade.core.errors import TubergradeError
from tubergrade.inference.cards import DetectorCard
from tubergrade.inference.runtime import Network
from tubergrade.models.detection import settings
from tubergrade.models.detection.box_losses import alpha_iou_loss
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.models.detection.ultralytics_adapter import models as detectors
from tubergrade.models.precision import mixed_precision
from tubergrade.models.segmentation import models as segmenters
from tubergrade.models.segmentation import segnet
from tubergrade.models.segmentation.baselines import _Bins
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.models.weights import load_weights
from tubergrade.training.cpu_tuning import set_training
from tubergrade.training.devices import prepare
from tubergrade.training.export import parity, planes_difference, rows_difference, write_onnx

BARE = {"pretrained": False, "image_size": 64, "epochs": 1}
IN_PROFILES = ["timm-yolo", "timm-unet", "yolov5s-ca-aa", "unet-vgg-cbam"]
OTHERS = [
    pytest.param(name, marks=pytest.mark.slow if name in (*DETECTOR_NAMES, *SEGMENTERS) else pytest.mark.overfit)
    for name in (*DETECTORS, *SEGMENTERS)
    if name not in IN_PROFILES
]


def build(name, kinds=3):
    if name in SEGMENTERS:
        return segmenters.build(SegmenterRecipe(model=name, **BARE), kinds)
    return detectors.DetectorNetwork(DetectorRecipe(model=name, box_loss="alpha-iou", **BARE), kinds)


def loss_of(network, tubers=1):
    images = torch.rand(2, 3, 64, 64)
    if not isinstance(network, detectors.DetectorNetwork):
        return network(images).square().mean()
    from ultralytics.cfg import get_cfg

    network.args = get_cfg()
    labels = {"cls": torch.ones(tubers, 1), "bboxes": torch.full((tubers, 4), 0.5), "batch_idx": torch.zeros(tubers)}
    return network.loss({"img": images, **labels})[0].sum()


@pytest.mark.parametrize("name", [*IN_PROFILES, *OTHERS])
def test_every_model_takes_a_step_and_reloads_and_exports_to_the_same_output(name, tmp_path):
    torch.manual_seed(0)
    network, is_detector = prepare(build(name), torch.device("cpu")).train(), name in DETECTORS
    first = next(network.parameters()).detach().clone()
    (loss := loss_of(network) + loss_of(network, tubers=0)).backward()
    torch.optim.Adam(network.parameters(), 1e-5).step()
    assert loss.isfinite() and loss > 0 and not torch.equal(first, next(network.parameters()))

    save_model(network, file := tmp_path / "weights")
    exportable = detectors.Exportable if is_detector else segmenters.Exportable
    trained, reloaded = (exportable(own).eval() for own in (network, load_weights(build(name), file)))
    # A detector takes any size.
    rgb, card = pixels(size=(128, 96) if is_detector else (64, 64)), DetectorCard(model=name, classes=[], image_size=64)
    difference = partial(rows_difference if is_detector else planes_difference, card)
    with torch.no_grad():
        assert difference(*(own(torch.tensor(rgb[None])).numpy() for own in (trained, reloaded))) < 1e-4
    if name in (*DETECTOR_NAMES, *SEGMENTERS):
        write_onnx(reloaded, 64, file, any_size=is_detector)
        exported = Network(file)
        assert exported(rgb).shape[1] == 7 if is_detector else set(np.unique(exported(rgb)[2])) <= {2, 3, 4}
        # Faster R-CNN makes up its number of rows with empty boxes.
        if is_detector and name != "faster-rcnn":
            assert (exported(rgb)[:, 2:4] > exported(rgb)[:, :2]).all()
        assert parity(trained, exported, [rgb], difference)[0]
        assert not parity(trained, lambda image: exported(image) + 0.1, [rgb], difference)[0]
    file.unlink()


@pytest.mark.parametrize(
    ("name", "classes", "millions", "within"),
    [
        ("yolov5s", 6, 7.0, 0.01),
        ("yolov5s-ca-aa", 6, 11.9, 0.1),
        ("yolov6", 80, 17.2, 0.01),  # with its branches merged, as its paper counts
        ("yolox", 80, 9.0, 0.01),
        ("unet", 0, 31.0, 0.01),
        ("segnet", 9, 29.5, 0.01),
    ],
)
def test_a_model_has_its_published_size(name, classes, millions, within):
    network = build(name, classes)
    network = detectors.Exportable(network) if name in DETECTORS else network
    assert sum(own.numel() for own in network.parameters()) / 1e6 == pytest.approx(millions, rel=within)


def test_the_exportable_poolings_are_torchs_own():
    fine = torch.randint(3, (2, 5, 8, 8)).float()
    pooled, indices = torch.nn.functional.max_pool2d(fine, 2, return_indices=True)
    unpooled = torch.nn.functional.max_unpool2d(pooled + 1, indices, 2)
    assert torch.equal(segnet._doubled(pooled + 1) * segnet._first_maxima(fine, pooled), unpooled)
    assert torch.allclose(_Bins(8, 3)(fine), torch.nn.functional.adaptive_avg_pool2d(fine, 3))


def test_a_strided_1x1_on_a_photo_trains_on_a_cpu_and_gives_the_same():
    layer, photos = torch.nn.Conv2d(3, 32, 1, 2), torch.rand(16, 3, 128, 128).to(memory_format=torch.channels_last)
    expected, cpu = layer(photos), torch.device("cpu")
    assert torch.allclose(prepare(layer, cpu)(photos), expected, atol=1e-5)
    for _ in range(20):
        with mixed_precision(cpu):
            layer(photos).sum().backward()


def test_a_model_whose_library_is_missing_says_what_to_install(monkeypatch):
    monkeypatch.setattr(settings, "find_spec", lambda _: None)
    with pytest.raises(TubergradeError, match=r"`baselines` extra.*pip install"):
        build("yolox")


def test_stock_weights_fill_the_papers_network_but_for_its_new_parts(tmp_path):
    save_model(stock := build("yolov5su"), file := str(tmp_path / "own.safetensors"))
    for name in ("yolov5s-ca-aa", "yolov5su-ca-aa"):
        own = detectors.DetectorNetwork(DetectorRecipe(model=name, weights=file, **BARE), 3)
        assert torch.equal(own.model[23].cv3.conv.weight, stock.model[23].cv3.conv.weight)
    assert torch.equal(own.head.cv2[0][0].conv.weight, stock.head.cv2[0][0].conv.weight)


def test_alpha_iou_is_ciou_at_one_and_the_formula_at_three():
    found, true = torch.tensor([[0.0, 0, 4, 4], [1, 2, 9, 5]]), torch.tensor([[1.0, 0, 5, 4], [0, 0, 7, 7]])
    assert torch.allclose(alpha_iou_loss(found, true, 1), complete_box_iou_loss(found, true), atol=1e-5)
    assert alpha_iou_loss(found, true, 3)[0].item() == pytest.approx(1 - 0.6**3 + (1 / 41) ** 3)


def test_weights_that_cannot_be_had_are_an_error_with_a_way_on():
    recipe = SegmenterRecipe(model="timm-unet", backbone="resnet10t.c3_in1k", image_size=64, epochs=1)
    with pytest.raises(TubergradeError, match=r"(?s)could not be downloaded.*`pretrained: false`"):
        segmenters.build(recipe, 1)
    with pytest.raises(TubergradeError, match="cannot be built on no_such_net"):
        segmenters.build(recipe.model_copy(update={"backbone": "no_such_net"}), 1)
    with pytest.raises(TubergradeError, match="no pretrained weights to download"):
        detectors.DetectorNetwork(DetectorRecipe(model="ultralytics:yolo11n", image_size=64, epochs=1), 1)


def test_a_users_weights_are_loaded_and_their_first_layers_kept(tmp_path):
    import timm

    save_model(source := timm.create_model("mobilenetv3_large_100"), file := str(tmp_path / "own.safetensors"))
    recipe = DetectorRecipe(model="timm-yolo", weights=file, **BARE)
    detector = detectors.DetectorNetwork(recipe, 1)
    backbone = detector.model[0].backbone
    set_training(detector, backbone if recipe.freezes else None)
    assert torch.equal(backbone.conv_stem.weight, source.conv_stem.weight)
    assert not backbone.conv_stem.weight.requires_grad and not backbone.bn1.training
    assert backbone.blocks[-1].training and next(backbone.blocks[-1].parameters()).requires_grad
