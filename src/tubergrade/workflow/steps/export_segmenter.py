"""Export a segmenter."""

import numpy as np

from tubergrade.exporting import CHECKED_PHOTOS, parity, write_onnx
from tubergrade.grading.cards import SegmenterCard
from tubergrade.grading.surveyor import NETWORK, Surveyor
from tubergrade.images import read_rgb
from tubergrade.segmentation.crops import MARGIN
from tubergrade.segmentation.models import Exportable, build
from tubergrade.segmentation.settings import SegmenterRecipe
from tubergrade.training import load_weights
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import Job, Summary, check


def run(job: Job) -> Summary:
    trained = job.summary("train_segmenter", job.item)
    recipe, defects = SegmenterRecipe(**trained["recipe"]), trained["defects"]
    network = Exportable(
        load_weights(build(recipe.bare(), len(defects)), job.folder("train_segmenter", job.item))
    ).eval()
    write_onnx(network, recipe.image_size, job.out / NETWORK, any_size=False)
    SegmenterCard(model=recipe.model, defects=defects, image_size=recipe.image_size, margin=MARGIN).write(job.out)

    surveyor = Surveyor(job.out)
    checked = [sample for sample in side_of(job, "val") if sample.tubers][:CHECKED_PHOTOS]
    inputs = (surveyor.network_input(read_rgb(sample.image), sample.tubers[0].box)[0] for sample in checked)
    # The kind of defect is left out: it flips wherever two kinds tie, as they do on sound skin.
    same = parity(network, surveyor.network, inputs, lambda planes: np.tanh(planes[:2] / 2) / 2)
    return {"parameters": trained["parameters"], "checks": {"same_as_trained": check(*same)}}
