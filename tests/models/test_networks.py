import numpy as np
import pytest
import torch
from builders import pixels
from safetensors.torch import save_model
from torchvision.ops import complete_box_iou_loss

from tubergrade.detection.box_losses import alpha_iou_loss
from tubergrade.detection.settings import PAPER_DETECTORS, DetectorRecipe
from tubergrade.detection.ultralytics_adapter import models as detectors
from tubergrade.errors import TubergradeError
from tubergrade.exporting import parity, write_onnx
from tubergrade.grading.runtime import Network
from tubergrade.segmentation import models as segmenters
from tubergrade.segmentation.settings import SEGMENTERS, SegmenterRecipe
from tubergrade.thrift import set_training

BARE = {"pretrained": False, "image_size": 64, "epochs": 1}
STOCK = [f"ultralytics:{family}n" for family in ("yolov5", "yolov8", "yolo11", "yolo12", "yolo26")]


@pytest.mark.parametrize("name", ["timm-yolo", *PAPER_DETECTORS, *STOCK])
def test_every_detector_has_a_loss_and_exports_for_any_size(name, tmp_path):
    from ultralytics.cfg import get_cfg

    detector = detectors.Detector(DetectorRecipe(model=name, box_loss="alpha-iou", **BARE), 3)
    detector.args = get_cfg()
    labels = {"cls": torch.ones(1, 1), "bboxes": torch.full((1, 4), 0.5), "batch_idx": torch.zeros(1)}
    loss, _ = detector.loss({"img": torch.rand(2, 3, 64, 64), **labels})
    assert loss.isfinite().all() and loss.sum() > 0
    write_onnx(network := detectors.Exportable(detector).eval(), 64, tmp_path / "a.onnx", any_size=True)
    exported, rgb = Network(tmp_path / "a.onnx"), pixels(size=(128, 96))
    rows = exported(rgb)
    assert rows.shape[1] == 7 and (rows[:, 2:4] > rows[:, :2]).all()
    assert parity(network, exported, [rgb], lambda out: out)[0]


@pytest.mark.parametrize("name", SEGMENTERS)
def test_every_segmenter_exports_its_planes(name, tmp_path):
    network = segmenters.Exportable(segmenters.build(SegmenterRecipe(model=name, **BARE), 2)).eval()
    write_onnx(network, 64, tmp_path / "a.onnx", any_size=False)
    exported, rgb = Network(tmp_path / "a.onnx"), pixels(size=(64, 64))
    assert set(np.unique(exported(rgb)[2])) <= {2, 3}
    assert parity(network, exported, [rgb], lambda planes: planes[:2])[0]
    assert not parity(network, lambda image: exported(image) + 0.1, [rgb], lambda planes: planes[:2])[0]


def test_the_papers_blocks_add_about_what_the_paper_says():
    plain, improved = (detectors.Detector(DetectorRecipe(model=m, **BARE), 6) for m in ("yolov5su", "yolov5su-ca-aa"))
    assert sum(p.numel() for p in improved.parameters()) - sum(p.numel() for p in plain.parameters()) == pytest.approx(
        4.9e6, rel=0.15
    )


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
        detectors.Detector(DetectorRecipe(model="ultralytics:yolo11n", image_size=64, epochs=1), 1)


def test_a_users_weights_are_loaded_and_their_first_layers_kept(tmp_path):
    import timm

    save_model(source := timm.create_model("mobilenetv3_large_100"), file := str(tmp_path / "own.safetensors"))
    recipe = DetectorRecipe(model="timm-yolo", weights=file, **BARE)
    detector = detectors.Detector(recipe, 1)
    backbone = detector.model[0].backbone
    set_training(detector, backbone if recipe.freezes else None)
    assert torch.equal(backbone.conv_stem.weight, source.conv_stem.weight)
    assert not backbone.conv_stem.weight.requires_grad and not backbone.bn1.training
    assert backbone.blocks[-1].training and next(backbone.blocks[-1].parameters()).requires_grad
