"""The line profile on the public leaves: the whole chain on the test photos, with their pixel values scaled."""

from pathlib import Path
from time import perf_counter

import cv2

from benchmarks.common import CAMERA, Rows, call, named
from benchmarks.grade import beside_peer
from tubergrade import Grader
from tubergrade.core.images import read_rgb
from tubergrade.evaluation.segmentation import figures, outcome_of
from tubergrade.studies.light import EXPOSURES
from tubergrade.workspace.champion import champion_folder
from tubergrade.workspace.datasets import outlined_held_out
from tubergrade.workspace.workspace import Workspace


def run(scratch: Path) -> Rows:
    call("tubergrade", "init", scratch)
    call("tubergrade", "-C", scratch, "add", named("TUBERGRADE_DATA", "the folder of public sets") / "leaves")
    call("tubergrade", "-C", scratch, "run", "augment")
    start = perf_counter()
    for step in ("train_detector", "train_segmenter"):
        call("tubergrade", "-C", scratch, "run", step)
    minutes = (perf_counter() - start) / 60
    call("tubergrade", "-C", scratch, "run")
    return [*measure(Workspace(scratch)), {"minutes of training": minutes}]


def measure(workspace: Workspace) -> Rows:
    grader = Grader.load(champion_folder(workspace))
    _, test = outlined_held_out(workspace, workspace.batches())
    rows: Rows = []
    for exposure in EXPOSURES:
        photos = (cv2.convertScaleAbs(read_rgb(sample.image), alpha=exposure) for sample in test)
        outcomes = [outcome_of(*pair, grader.segmenter, grader.detector) for pair in zip(test, photos, strict=True)]
        scores = figures(outcomes, grader.defects)
        rows.append({"exposure": exposure, **{key: scores[key] for key in ("absolute_accuracy", "defect_IoU")}})
    frames = [cv2.resize(read_rgb(sample.image), CAMERA) for sample in test[:20]]
    return rows + beside_peer(grader, {"tubergrade, a leaf stretched to 1384x1032": frames}, workspace.scratch)
