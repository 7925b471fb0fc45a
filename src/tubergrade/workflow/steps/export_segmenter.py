"""Export a segmenter, and choose its threshold for defects on validation."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from tubergrade.datasets.samples import Sample, spread
from tubergrade.exporting import CHECKED_PHOTOS, parity, planes_difference, write_onnx
from tubergrade.grading.cards import SegmenterCard
from tubergrade.grading.runtime import Network
from tubergrade.grading.surveyor import NETWORK, Surveyor
from tubergrade.images import Array, read_rgb
from tubergrade.parallel import each
from tubergrade.segmentation.crops import MARGIN
from tubergrade.segmentation.models import Exportable, build
from tubergrade.segmentation.scoring import Outcome, figures, outcome_of
from tubergrade.segmentation.settings import SegmenterRecipe
from tubergrade.training import load_weights
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import WEIGHTS, Job, Summary, check

_THRESHOLDS = (0.0, -0.5, 0.5, -1.0, 1.0, -1.5, -2.0)  # a tie goes to the first
_PHOTOS = 200


def run(job: Job) -> Summary:
    trained = job.summary("train_segmenter", job.item)
    recipe, defects = SegmenterRecipe(**trained["recipe"]), trained["defects"]
    network = Exportable(
        load_weights(build(recipe.bare(), len(defects)), job.folder("train_segmenter", job.item) / WEIGHTS)
    ).eval()
    write_onnx(network, recipe.image_size, job.out / NETWORK, any_size=False)
    SegmenterCard(model=recipe.model, defects=defects, image_size=recipe.image_size, margin=MARGIN).write(job.out)

    surveyor, val = Surveyor(job.out, many=True), side_of(job, "val")
    checked = [sample for sample in val if sample.tubers][:CHECKED_PHOTOS]
    inputs = (surveyor.network_input(read_rgb(sample.image), sample.tubers[0].box)[0] for sample in checked)
    same = parity(network, Network(job.out / NETWORK), inputs, partial(planes_difference, surveyor.card))
    if defects and (masked := spread([sample for sample in val if sample.mask], _PHOTOS)):
        cards = [surveyor.card.model_copy(update={"defect_threshold": threshold}) for threshold in _THRESHOLDS]
        outcomes = zip(*each(partial(_outcomes, surveyor, cards), masked, "threshold"), strict=True)
        surveyor.card = cards[np.argmax([figures(own, defects)["defect_IoU"] for own in outcomes])]
        surveyor.card.write(job.out)
    summary = {"parameters": trained["parameters"], "defect_threshold": surveyor.card.defect_threshold}
    return summary | {"checks": {"same_as_trained": check(*same)}}


def _outcomes(surveyor: Surveyor, cards: Sequence[SegmenterCard], sample: Sample) -> list[Outcome]:
    """One for each card. The network sees each crop once."""
    rgb, planes, trial = read_rgb(sample.image), {}, copy(surveyor)

    def remembering(crop: Array) -> Array:
        if (key := crop.tobytes()) not in planes:
            planes[key] = surveyor.network(crop)
        return planes[key]

    trial.network = remembering
    outcomes = []
    for trial.card in cards:
        outcomes.append(outcome_of(sample, rgb, trial, None))
    return outcomes
