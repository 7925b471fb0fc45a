"""Export a detector, and choose its threshold on validation."""

import numpy as np

from tubergrade.detection.metrics import best_threshold
from tubergrade.detection.scoring import detect
from tubergrade.detection.settings import DetectorRecipe
from tubergrade.detection.ultralytics_adapter.models import Detector, Exportable
from tubergrade.exporting import CHECKED_PHOTOS, parity, write_onnx
from tubergrade.grading.cards import DetectorCard
from tubergrade.grading.finder import NETWORK, Finder, network_input
from tubergrade.images import read_rgb
from tubergrade.training import load_weights
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import Job, Summary, check


def run(job: Job) -> Summary:
    trained, val = job.summary("train_detector", job.item), side_of(job, "val")
    recipe = DetectorRecipe(**trained["recipe"])
    detector = Detector(recipe.bare(), len(trained["classes"]))
    network = Exportable(load_weights(detector, job.folder("train_detector", job.item))).eval()
    write_onnx(network, recipe.image_size, job.out / NETWORK, any_size=True)
    card = DetectorCard(model=recipe.model, classes=trained["classes"], image_size=recipe.image_size)
    card.write(job.out)

    finder = Finder(job.out, many=True)
    confidence = best_threshold([(outcome.graded, outcome.true) for outcome in detect(finder, val)])
    card.model_copy(update={"confidence": confidence}).write(job.out)
    inputs = (network_input(read_rgb(sample.image), card.image_size)[0] for sample in val[:CHECKED_PHOTOS])
    same = parity(network, finder.network, inputs, lambda rows: np.c_[rows[:, :4] / card.image_size, rows[:, 4:]])
    return {"confidence": confidence, "parameters": trained["parameters"], "checks": {"same_as_trained": check(*same)}}
