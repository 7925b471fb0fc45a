"""Export a segmenter, and choose its threshold for defects on validation."""

from collections.abc import Sequence

import numpy as np

from tubergrade.datasets.samples import Sample, spread
from tubergrade.exporting import CHECKED_PHOTOS, parity, write_onnx
from tubergrade.grading.cards import SegmenterCard
from tubergrade.grading.runtime import Network
from tubergrade.grading.surveyor import NETWORK, Surveyor
from tubergrade.images import read_rgb
from tubergrade.segmentation.crops import MARGIN
from tubergrade.segmentation.models import Exportable, build
from tubergrade.segmentation.scoring import figures, measure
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
    # The kind of defect is left out: it flips wherever two kinds tie, as they do on sound skin.
    same = parity(network, Network(job.out / NETWORK), inputs, lambda planes: np.tanh(planes[:2] / 2) / 2)
    if defects and (masked := spread([sample for sample in val if sample.mask], _PHOTOS)):
        cards = [surveyor.card.model_copy(update={"defect_threshold": threshold}) for threshold in _THRESHOLDS]
        surveyor.card = max(cards, key=lambda card: _defect_iou(surveyor, card, masked))
        surveyor.card.write(job.out)
    summary = {"parameters": trained["parameters"], "defect_threshold": surveyor.card.defect_threshold}
    return summary | {"checks": {"same_as_trained": check(*same)}}


def _defect_iou(surveyor: Surveyor, card: SegmenterCard, samples: Sequence[Sample]) -> float:
    surveyor.card = card
    return figures(measure(surveyor, samples), card.defects)["defect_IoU"]
