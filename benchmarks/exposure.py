"""The promoted model's whole chain on its test photos, with their pixel values scaled."""

from pathlib import Path

import cv2

from benchmarks.common import Rows, named
from tubergrade import Grader
from tubergrade.images import read_rgb
from tubergrade.segmentation.scoring import figures, outcome_of
from tubergrade.workflow.champion import champion_folder
from tubergrade.workflow.datasets import outlined_sides
from tubergrade.workflow.outputs import Job
from tubergrade.workflow.workspace import Workspace


def run(scratch: Path) -> Rows:
    workspace = Workspace.find(named("TUBERGRADE_WORKSPACE", "a workspace that was trained on defect masks"))
    grader = Grader.load(champion_folder(workspace))
    _, test = outlined_sides(Job(workspace.root, "", scratch, workspace.batches(), [], []))
    rows: Rows = []
    for exposure in (0.5, 0.75, 1, 1.25, 1.5):
        photos = (cv2.convertScaleAbs(read_rgb(sample.image), alpha=exposure) for sample in test)
        outcomes = [outcome_of(*pair, grader.surveyor, grader.finder) for pair in zip(test, photos, strict=True)]
        scores = figures(outcomes, grader.defects)
        rows.append({"exposure": exposure, **{key: scores[key] for key in ("absolute_accuracy", "defect_IoU")}})
    return rows
