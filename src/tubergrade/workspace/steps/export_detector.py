"""Export a detector, in INT8 if validation shows that it costs little, and choose its threshold on validation."""

from functools import partial

from tubergrade.core.images import Array, read_rgb
from tubergrade.core.samples import spread
from tubergrade.evaluation.box_metrics import best_threshold
from tubergrade.evaluation.detection import Outcome, detect, figures
from tubergrade.inference.cards import DetectorCard
from tubergrade.inference.detector import NETWORK, Detector, network_input
from tubergrade.models.detection.settings import TWO_STAGE, DetectorExport, DetectorRecipe
from tubergrade.models.detection.ultralytics_adapter.models import DetectorNetwork, Exportable
from tubergrade.models.weights import load_weights
from tubergrade.training.export import CHECKED_PHOTOS, parity, rows_difference, write_onnx
from tubergrade.workspace.datasets import side_of
from tubergrade.workspace.outputs import WEIGHTS, StepContext, Summary, check

_CALIBRATION = 128  # training photos
_INT8_LIMIT = 0.01  # on each of these
_GUARDED = ("mAP50", "mAP50-95", "graded_mAP50")


def run(context: StepContext, settings: DetectorExport) -> Summary:
    trained, val = context.summary("train_detector", context.item), side_of(context, "val")
    recipe = DetectorRecipe(**trained["recipe"])
    untrained = DetectorNetwork(recipe.bare(), len(trained["classes"]))
    network = Exportable(load_weights(untrained, context.folder("train_detector", context.item) / WEIGHTS)).eval()
    write_onnx(network, recipe.image_size, context.out / NETWORK, any_size=True)
    card = DetectorCard(model=recipe.model, classes=trained["classes"], image_size=recipe.image_size)
    card.write(context.out)

    detector = Detector(context.out, concurrent=True)
    inputs = _inputs(context, "val", CHECKED_PHOTOS, card)
    same = parity(network, detector.network, inputs, partial(rows_difference, card))
    outcomes, summary = detect(detector, val), {"parameters": trained["parameters"], "precision": "float32"}
    if settings.int8 and recipe.model != TWO_STAGE:
        from tubergrade.training.quantization import quantize

        original = (context.out / NETWORK).read_bytes()
        quantize(context.out / NETWORK, _inputs(context, "train", _CALIBRATION, card), network.sensitive)
        quantized = detect(Detector(context.out, concurrent=True), val)
        summary["int8_cost"] = _cost(outcomes, quantized, card)
        if summary["int8_cost"] < _INT8_LIMIT:
            outcomes, summary["precision"] = quantized, "int8"
        else:
            (context.out / NETWORK).write_bytes(original)

    summary["confidence"] = best_threshold([(outcome.graded, outcome.true) for outcome in outcomes])
    card.model_copy(update={key: summary[key] for key in ("confidence", "precision")}).write(context.out)
    return summary | {"checks": {"same_as_trained": check(*same)}}


def _inputs(context: StepContext, side: str, count: int, card: DetectorCard) -> list[Array]:
    return [network_input(read_rgb(s.image), card.image_size)[0] for s in spread(side_of(context, side), count)]


def _cost(before: list[Outcome], after: list[Outcome], card: DetectorCard) -> float:
    """The largest loss. Validation that scores next to nothing cannot show one, so it counts as the whole score."""
    old, new = figures(before, card), figures(after, card)
    if old.get("mAP50", 0) < 10 * _INT8_LIMIT:
        return 1
    return round(max(old[key] - new[key] for key in _GUARDED), 5)
