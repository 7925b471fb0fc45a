"""Score an exported detector."""

from functools import partial

from tubergrade import plots
from tubergrade.detection import metrics, scoring
from tubergrade.files import write_json
from tubergrade.grading.finder import NETWORK, Finder
from tubergrade.timing import milliseconds
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import Job, Summary
from tubergrade.workflow.records import WORST, record_evaluation


def run(job: Job) -> Summary:
    folder = job.folder("export_detector", job.item)
    finder = Finder(folder, many=True)
    card = finder.card
    val, test = (scoring.detect(finder, side_of(job, side)) for side in ("val", "test"))

    counts = metrics.confusion([outcome.kept(card) for outcome in test], len(card.classes))
    write_json(job.out / "confusion.json", {"classes": [*card.classes, None], "true_by_found": counts.tolist()})
    plots.plot_confusion(job.out / "confusion.png", counts, card.classes)
    pairs = [(outcome.by_class, outcome.true) for outcome in test]
    curves = {name: metrics.precision_curves(pairs, label) for label, name in enumerate(card.classes)}
    plots.plot_precision(job.out / "precision.png", {name: c[0] for name, c in curves.items() if c is not None})
    # As a share, or the gallery would hold only heaps.
    worst = sorted(test, key=lambda outcome: -outcome.mistakes(card) / (len(outcome.true) + 2))[:WORST]
    alone = Finder(folder)
    cost = {
        "parameters": job.summary("export_detector", job.item)["parameters"],
        "size_MB": (folder / NETWORK).stat().st_size / 1e6,
        "ms_per_photo": milliseconds(lambda rgb, _: alone.find(rgb), [outcome.sample for outcome in test]),
    }
    gallery = [scoring.draw_mistakes(outcome, card, 400) for outcome in worst]
    summary = record_evaluation(job, partial(scoring.figures, card=card), val, test, cost, gallery, columns=3)
    return summary | {"model": card.model, "export": job.version("export_detector", job.item)}
