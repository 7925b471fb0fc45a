"""A detector that finds without classing, and classes each tuber from its own crop."""

from dataclasses import replace

import numpy as np
import pytest
from commands import records, stages_run, tubergrade

from tubergrade import Grader
from tubergrade.core.geometry import fill, iou
from tubergrade.inference.detector import Detection
from tubergrade.synthetic.belt import Conveyor
from tubergrade.synthetic.scene import render_scene
from tubergrade.workspace.params import edit_params

SMALL = {"backbone": "mobilenetv4_conv_small_050", "pretrained": False}
# From random weights, this backbone learns the classes in far fewer steps than the other.
CLASSIFIER = SMALL | {
    "backbone": "mobilenetv3_small_050",
    "image_size": 64,
    "epochs": 10,
    "swap_ground": 0.3,
    "lr": 0.003,
}
FINDER = SMALL | {"model": "timm-yolo", "image_size": 256, "epochs": 8, "batch_size": 8, "lr": 0.004}


def first_loss(workspace):
    curve = workspace / "data/train_detector/small/classifier_curve.csv"
    return float(curve.read_text().splitlines()[1].split(",")[1])


@pytest.mark.overfit
def test_it_finds_tubers_far_smaller_than_it_was_shown(workspace, tmp_path):
    edit_params(workspace / "params.yaml", {"train_detector.small": FINDER | {"classifier": CLASSIFIER}})
    assert "set scenes.count" in tubergrade(workspace, "run", fails=True)
    assert {"scenes", "train_detector@small"} <= stages_run(tubergrade(workspace, "run", "--set=scenes.count=300"))
    tubergrade(workspace, "promote", "--force")
    tubergrade(workspace, "export", "model", model := tmp_path / "model")

    scenes = [render_scene(np.random.default_rng([5, seed]), (320, 240)) for seed in range(16)]
    table = np.vstack([np.hstack([scene.rgb for scene in scenes[row : row + 4]]) for row in range(0, 16, 4)])
    true = [np.add(box, (n % 4 * 320, n // 4 * 240) * 2) for n, scene in enumerate(scenes) for box, _ in scene.tubers]
    found = Grader.load(model).grade(table)
    overlaps = iou(true, [tuber.box for tuber in found])
    assert (overlaps.max(1) > 0.5).mean() > 0.85 and len(found) < 1.2 * len(true)
    labels = [label for scene in scenes for _, label in scene.tubers]
    assert np.mean([found[best].label == label for best, label in zip(overlaps.argmax(1), labels, strict=True)]) > 0.4

    detector, tuber = Grader.load(model).detector, found[0]
    on_white = np.where(fill(tuber.outline, (0, 0, 1280, 960))[..., None], table, np.uint8(255))
    close = Detection(tuber.box, 0.9, dict.fromkeys(detector.card.classes, 0.15))
    first, second = (detector.by_skin_alone(rgb, close, tuber.outline).scores for rgb in (table, on_white))
    assert first != close.scores and first == pytest.approx(second, abs=0.05)
    clear = replace(close, scores=close.scores | {"rot": 9})
    assert detector.by_skin_alone(table, clear, tuber.outline) == clear

    Conveyor(6, size=(320, 240)).write(tmp_path / "belt.mp4")
    tubergrade(tmp_path, "grade", "belt.mp4", "--out", "belt", "--model", model)
    assert len(records(tmp_path / "belt")) == 6

    briefly = ["--set=train_detector.small.epochs=1", "--set=train_detector.small.classifier.epochs=1"]
    from_scratch = first_loss(workspace)
    tubergrade(workspace, "run", "train_detector", "--from-champion", *briefly)
    assert first_loss(workspace) < from_scratch

    # An earlier version has no classifier, so none may be left in its export.
    tubergrade(workspace, "promote", "--version", "1")
    tubergrade(workspace, "export", "model", model)
    assert not (model / "classifier.onnx").exists()
