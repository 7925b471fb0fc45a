"""Score an exported segmenter, in the true boxes."""

from functools import partial

from tubergrade.evaluation import segmentation as scoring
from tubergrade.evaluation.timing import milliseconds
from tubergrade.inference.segmenter import NETWORK, Segmenter
from tubergrade.reporting import plots
from tubergrade.workspace.datasets import outlined_sides
from tubergrade.workspace.outputs import StepContext, Summary
from tubergrade.workspace.records import WORST, record_evaluation


def run(context: StepContext) -> Summary:
    folder = context.folder("export_segmenter", context.item)
    segmenter = Segmenter(folder, concurrent=True)
    val, test = (scoring.measure(segmenter, samples) for samples in outlined_sides(context, context.batches))

    if ratios := [pair for outcome in test for pair in outcome.ratios]:
        plots.plot_ratios(context.out / "ratios.png", ratios)
    worst = sorted(test, key=lambda outcome: -outcome.error)[:WORST]
    alone, timed = Segmenter(folder), [outcome.sample for outcome in [*test, *val] if outcome.sample.tubers]
    cost = {
        "parameters": context.summary("export_segmenter", context.item)["parameters"],
        "size_MB": (folder / NETWORK).stat().st_size / 1e6,
        "ms_per_tuber": milliseconds(lambda rgb, sample: alone.segment(rgb, [sample.tubers[0].box]), timed),
    }
    gallery = [scoring.draw_mistakes(outcome.sample, segmenter, 320) for outcome in worst]
    figures = partial(scoring.figures, defects=segmenter.card.defects)
    summary = record_evaluation(context, figures, val, test, cost, gallery, columns=2)
    return summary | {"model": segmenter.card.model, "export": context.version("export_segmenter", context.item)}
