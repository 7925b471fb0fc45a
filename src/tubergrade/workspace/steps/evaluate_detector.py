"""Score an exported detector."""

from functools import partial

from tubergrade.core.files import write_json
from tubergrade.evaluation import box_metrics as metrics
from tubergrade.evaluation import detection as scoring
from tubergrade.evaluation.timing import milliseconds
from tubergrade.inference.detector import NETWORK, Detector
from tubergrade.reporting import plots
from tubergrade.workspace.datasets import side_of
from tubergrade.workspace.outputs import StepContext, Summary
from tubergrade.workspace.records import WORST, record_evaluation


def run(context: StepContext) -> Summary:
    folder = context.folder("export_detector", context.item)
    detector = Detector(folder, concurrent=True)
    card = detector.card
    val, test = (scoring.detect(detector, side_of(context, side)) for side in ("val", "test"))

    counts = metrics.confusion([outcome.kept(card) for outcome in test], len(card.classes))
    write_json(context.out / "confusion.json", {"classes": [*card.classes, None], "true_by_found": counts.tolist()})
    plots.plot_confusion(context.out / "confusion.png", counts, card.classes)
    pairs = [(outcome.by_class, outcome.true) for outcome in test]
    curves = {name: metrics.precision_curves(pairs, label) for label, name in enumerate(card.classes)}
    plots.plot_precision(context.out / "precision.png", {name: c[0] for name, c in curves.items() if c is not None})
    # As a share, or the gallery would hold only heaps.
    worst = sorted(test, key=lambda outcome: -outcome.mistakes(card) / (len(outcome.true) + 2))[:WORST]
    alone = Detector(folder)
    cost = {
        "parameters": context.summary("export_detector", context.item)["parameters"],
        "size_MB": (folder / NETWORK).stat().st_size / 1e6,
        "ms_per_photo": milliseconds(lambda rgb, _: alone.detect(rgb), [outcome.sample for outcome in test]),
    }
    gallery = [scoring.draw_mistakes(outcome, card, 400) for outcome in worst]
    summary = record_evaluation(context, partial(scoring.figures, card=card), val, test, cost, gallery, columns=3)
    return summary | {"model": card.model, "export": context.version("export_detector", context.item)}
