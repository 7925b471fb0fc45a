"""Export a detector, in INT8 if validation shows that it costs little, and choose its threshold on validation."""

from functools import partial

from tubergrade.datasets.samples import spread
from tubergrade.detection.metrics import best_threshold
from tubergrade.detection.scoring import Outcome, detect, figures
from tubergrade.detection.settings import TWO_STAGE, DetectorExport, DetectorRecipe
from tubergrade.detection.ultralytics_adapter.models import Detector, Exportable
from tubergrade.exporting import CHECKED_PHOTOS, parity, rows_difference, write_onnx
from tubergrade.grading.cards import DetectorCard
from tubergrade.grading.finder import NETWORK, Finder, network_input
from tubergrade.images import Array, read_rgb
from tubergrade.training import load_weights
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import WEIGHTS, Job, Summary, check

_CALIBRATION = 128  # training photos
_INT8_LIMIT = 0.01  # on each of these
_GUARDED = ("mAP50", "mAP50-95", "graded_mAP50")


def run(job: Job, settings: DetectorExport) -> Summary:
    trained, val = job.summary("train_detector", job.item), side_of(job, "val")
    recipe = DetectorRecipe(**trained["recipe"])
    detector = Detector(recipe.bare(), len(trained["classes"]))
    network = Exportable(load_weights(detector, job.folder("train_detector", job.item) / WEIGHTS)).eval()
    write_onnx(network, recipe.image_size, job.out / NETWORK, any_size=True)
    card = DetectorCard(model=recipe.model, classes=trained["classes"], image_size=recipe.image_size)
    card.write(job.out)

    finder = Finder(job.out, many=True)
    inputs = _inputs(job, "val", CHECKED_PHOTOS, card)
    same = parity(network, finder.network, inputs, partial(rows_difference, card))
    outcomes, summary = detect(finder, val), {"parameters": trained["parameters"], "precision": "float32"}
    if settings.int8 and recipe.model != TWO_STAGE:
        from tubergrade.quantizing import quantize

        original = (job.out / NETWORK).read_bytes()
        quantize(job.out / NETWORK, _inputs(job, "train", _CALIBRATION, card), network.sensitive)
        quantized = detect(Finder(job.out, many=True), val)
        summary["int8_cost"] = _cost(outcomes, quantized, card)
        if summary["int8_cost"] < _INT8_LIMIT:
            outcomes, summary["precision"] = quantized, "int8"
        else:
            (job.out / NETWORK).write_bytes(original)

    summary["confidence"] = best_threshold([(outcome.graded, outcome.true) for outcome in outcomes])
    card.model_copy(update={key: summary[key] for key in ("confidence", "precision")}).write(job.out)
    return summary | {"checks": {"same_as_trained": check(*same)}}


def _inputs(job: Job, side: str, count: int, card: DetectorCard) -> list[Array]:
    return [network_input(read_rgb(s.image), card.image_size)[0] for s in spread(side_of(job, side), count)]


def _cost(before: list[Outcome], after: list[Outcome], card: DetectorCard) -> float:
    """The largest loss. Validation that scores next to nothing cannot show one, so it counts as the whole score."""
    old, new = figures(before, card), figures(after, card)
    if old.get("mAP50", 0) < 10 * _INT8_LIMIT:
        return 1
    return round(max(old[key] - new[key] for key in _GUARDED), 5)
