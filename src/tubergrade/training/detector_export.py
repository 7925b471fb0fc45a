"""Export a detector, in INT8 if validation shows that it costs little, and choose its threshold on validation."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tubergrade.core.geometry import box_crop
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.samples import Sample, spread
from tubergrade.evaluation.box_metrics import best_threshold
from tubergrade.evaluation.detection import Outcome, detect, figures
from tubergrade.inference.cards import CLASSIFIER, DetectorCard
from tubergrade.inference.detector import NETWORK, Detector, network_input
from tubergrade.inference.runtime import Network
from tubergrade.models import classifier
from tubergrade.models.detection.settings import TWO_STAGE, DetectorRecipe
from tubergrade.models.detection.ultralytics_adapter.models import DetectorNetwork, Exportable
from tubergrade.models.weights import load_weights
from tubergrade.training import classifier_export
from tubergrade.training.crops import MARGIN
from tubergrade.training.export import CHECKED_PHOTOS, Exported, parity, rows_difference, write_onnx
from tubergrade.training.familiarity import familiarity_of

_CALIBRATION = 128  # training photos
_INT8_LIMIT = 0.01  # on each of these
_GUARDED = ("mAP50", "mAP50-95", "graded_mAP50")


def export(
    recipe: DetectorRecipe,
    classes: list[str],
    weights: Path,
    classifier_weights: Path,
    train: Sequence[Sample],
    val: Sequence[Sample],
    allow_int8: bool,
    out: Path,
) -> Exported:
    """Write the network, its classifier if it has one, and their card into `out`."""
    outputs = 1 if recipe.classifier else len(classes)
    network = Exportable(load_weights(DetectorNetwork(recipe.bare(), outputs), weights)).eval()
    write_onnx(network, recipe.image_size, out / NETWORK, any_size=True)
    card = DetectorCard(
        model=recipe.model, classes=classes, image_size=recipe.image_size, zooms=bool(recipe.classifier)
    )
    trained_classifier = None
    if recipe.classifier and len(classes) > 1:
        built = load_weights(classifier.build(recipe.classifier.bare(), len(classes)), classifier_weights)
        trained_classifier = classifier_export.Exportable(built, train, recipe.classifier.image_size).eval()
        write_onnx(trained_classifier, recipe.classifier.image_size, out / CLASSIFIER, any_size=False)
        card = card.model_copy(update={"crop_size": recipe.classifier.image_size, "crop_margin": MARGIN})
    card.write(out)

    detector = Detector(out, concurrent=True)
    same = parity(network, detector.network, _inputs(val, CHECKED_PHOTOS, card), partial(rows_difference, card))
    if trained_classifier and same[0]:
        checked = [sample for sample in val if sample.tubers][:CHECKED_PHOTOS]
        crops = [
            box_crop(read_rgb(sample.image), sample.tubers[0].box, MARGIN, card.crop_size)[0] for sample in checked
        ]
        same = parity(trained_classifier, Network(out / CLASSIFIER), crops, _largest_difference)
    outcomes = detect(detector, val)
    choices: dict[str, Any] = {"precision": "float32"}
    if allow_int8 and recipe.model != TWO_STAGE:
        from tubergrade.training.quantization import quantize

        original = (out / NETWORK).read_bytes()
        quantize(out / NETWORK, _inputs(train, _CALIBRATION, card), network.sensitive)
        quantized = detect(Detector(out, concurrent=True), val)
        choices["int8_cost"] = _cost(outcomes, quantized, card)
        if choices["int8_cost"] < _INT8_LIMIT:
            outcomes, choices["precision"] = quantized, "int8"
        else:
            (out / NETWORK).write_bytes(original)

    choices["confidence"] = best_threshold([(outcome.found, outcome.true) for outcome in outcomes])
    card = card.model_copy(update={"familiar": familiarity_of(detector, val)})
    card.model_copy(update={key: choices[key] for key in ("confidence", "precision")}).write(out)
    return Exported(choices, same)


def _largest_difference(first: Array, second: Array) -> float:
    """As a share, for a strangeness of more than 1."""
    return float((abs(first - second) / first.clip(1)).max())


def _inputs(samples: Sequence[Sample], count: int, card: DetectorCard) -> list[Array]:
    return [network_input(read_rgb(sample.image), card.image_size)[0] for sample in spread(samples, count)]


def _cost(before: list[Outcome], after: list[Outcome], card: DetectorCard) -> float:
    """The largest loss. Validation that scores next to nothing cannot show one, so it counts as the whole score."""
    old, new = figures(before, card), figures(after, card)
    if old.get("mAP50", 0) < 10 * _INT8_LIMIT:
        return 1
    return round(max(old[key] - new[key] for key in _GUARDED), 5)
