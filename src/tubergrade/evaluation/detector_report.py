"""Score an exported detector."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tubergrade.core.files import write_json
from tubergrade.core.samples import Sample
from tubergrade.evaluation import box_metrics as metrics
from tubergrade.evaluation import detection as scoring
from tubergrade.evaluation.records import WORST, Evaluation, sliced
from tubergrade.evaluation.timing import milliseconds
from tubergrade.inference.detector import Detector
from tubergrade.reporting import plots
from tubergrade.reporting.drawing import sheet


def evaluate(folder: Path, val_photos: Sequence[Sample], test_photos: Sequence[Sample], out: Path) -> Evaluation:
    """Score the model in a folder, and draw its plots into `out`."""
    detector = Detector(folder, concurrent=True)
    card = detector.card
    val, test = scoring.detect(detector, val_photos), scoring.detect(detector, test_photos)

    counts = metrics.confusion([outcome.kept(card) for outcome in test], len(card.classes))
    write_json(out / "confusion.json", {"classes": [*card.classes, None], "true_by_found": counts.tolist()})
    plots.plot_confusion(out / "confusion.png", counts, card.classes)
    pairs = [(outcome.by_class, outcome.true) for outcome in test]
    curves = {name: metrics.precision_curves(pairs, label) for label, name in enumerate(card.classes)}
    plots.plot_precision(out / "precision.png", {name: c[0] for name, c in curves.items() if c is not None})
    # As a share, or the gallery would hold only heaps.
    worst = sorted(test, key=lambda outcome: -outcome.mistakes(card) / (len(outcome.true) + 2))[:WORST]
    alone = Detector(folder)
    cost = {
        "size_MB": sum(network.stat().st_size for network in folder.glob("*.onnx")) / 1e6,
        "ms_per_photo": milliseconds(lambda rgb, _: alone.detect(rgb), [outcome.sample for outcome in test]),
    }
    gallery = [scoring.draw_mistakes(outcome, card, 400) for outcome in worst]
    figures = partial(scoring.figures, card=card)
    return Evaluation(card.model, figures(val), figures(test), sliced(test, figures), cost, sheet(gallery, columns=3))
