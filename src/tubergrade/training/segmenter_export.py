"""Export a segmenter, and choose its threshold for defects on validation."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np

from tubergrade.core.images import Array, read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, spread
from tubergrade.evaluation.segmentation import Outcome, figures, outcome_of
from tubergrade.inference.cards import SegmenterCard
from tubergrade.inference.runtime import Network
from tubergrade.inference.segmenter import NETWORK, Segmenter
from tubergrade.models.segmentation.models import Exportable, build
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.models.weights import load_weights
from tubergrade.training.crops import MARGIN
from tubergrade.training.export import CHECKED_PHOTOS, Exported, parity, planes_difference, write_onnx

_THRESHOLDS = (0.0, -0.5, 0.5, -1.0, 1.0, -1.5, -2.0)  # a tie goes to the first
_PHOTOS = 200


def export(recipe: SegmenterRecipe, defects: list[str], weights: Path, val: Sequence[Sample], out: Path) -> Exported:
    """Write the network and its card into `out`."""
    network = Exportable(load_weights(build(recipe.bare(), len(defects)), weights)).eval()
    write_onnx(network, recipe.image_size, out / NETWORK, any_size=False)
    # Without masks it has learnt from mattes, on smaller crops.
    snaps = not defects
    card = SegmenterCard(
        model=recipe.model, defects=defects, image_size=recipe.image_size, margin=MARGIN, regrowths=2, snaps=snaps
    )
    card.write(out)

    segmenter = Segmenter(out, concurrent=True)
    checked = [sample for sample in val if sample.tubers][:CHECKED_PHOTOS]
    inputs = (segmenter.network_input(read_rgb(sample.image), sample.tubers[0].box)[0] for sample in checked)
    same = parity(network, Network(out / NETWORK), inputs, partial(planes_difference, segmenter.card))
    if defects and (masked := spread([sample for sample in val if sample.mask], _PHOTOS)):
        cards = [segmenter.card.model_copy(update={"defect_threshold": threshold}) for threshold in _THRESHOLDS]
        outcomes = zip(*each(partial(_outcomes, segmenter, cards), masked, "threshold"), strict=True)
        segmenter.card = cards[np.argmax([figures(scored, defects)["defect_IoU"] for scored in outcomes])]
        segmenter.card.write(out)
    return Exported({"defect_threshold": segmenter.card.defect_threshold}, same)


def _outcomes(segmenter: Segmenter, cards: Sequence[SegmenterCard], sample: Sample) -> list[Outcome]:
    """One for each card. The network sees each crop once."""
    rgb, planes, trial = read_rgb(sample.image), {}, copy(segmenter)

    def remembering(crop: Array) -> Array:
        if (key := crop.tobytes()) not in planes:
            planes[key] = segmenter.network(crop)
        return planes[key]

    trial.network = remembering
    outcomes = []
    for trial.card in cards:
        outcomes.append(outcome_of(sample, rgb, trial, None))
    return outcomes
