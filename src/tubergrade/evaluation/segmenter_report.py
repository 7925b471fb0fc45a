"""Score an exported segmenter, in the true boxes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tubergrade.core.samples import Sample
from tubergrade.evaluation import segmentation as scoring
from tubergrade.evaluation.records import WORST, Evaluation, sliced
from tubergrade.evaluation.timing import milliseconds
from tubergrade.inference.segmenter import NETWORK, Segmenter
from tubergrade.reporting import plots
from tubergrade.reporting.drawing import sheet


def evaluate(folder: Path, val_photos: Sequence[Sample], test_photos: Sequence[Sample], out: Path) -> Evaluation:
    """Score the model in a folder, and draw its plots into `out`."""
    segmenter = Segmenter(folder, concurrent=True)
    val, test = scoring.measure(segmenter, val_photos), scoring.measure(segmenter, test_photos)

    if ratios := [pair for outcome in test for pair in outcome.ratios]:
        plots.plot_ratios(out / "ratios.png", ratios)
    worst = sorted(test, key=lambda outcome: -outcome.error)[:WORST]
    alone, timed = Segmenter(folder), [outcome.sample for outcome in [*test, *val] if outcome.sample.tubers]
    cost = {
        "size_MB": (folder / NETWORK).stat().st_size / 1e6,
        "ms_per_tuber": milliseconds(lambda rgb, sample: alone.segment(rgb, [sample.tubers[0].box]), timed),
    }
    gallery = [scoring.draw_mistakes(outcome.sample, segmenter, 320) for outcome in worst]
    figures = partial(scoring.figures, defects=segmenter.card.defects)
    mistakes = sheet(gallery, columns=2)
    return Evaluation(segmenter.card.model, figures(val), figures(test), sliced(test, figures), cost, mistakes)
