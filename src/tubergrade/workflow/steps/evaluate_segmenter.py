"""Score an exported segmenter, in the true boxes."""

from functools import partial

from tubergrade import plots
from tubergrade.grading.surveyor import NETWORK, Surveyor
from tubergrade.segmentation import scoring
from tubergrade.timing import milliseconds
from tubergrade.workflow.datasets import outlined_sides
from tubergrade.workflow.outputs import Job, Summary
from tubergrade.workflow.records import WORST, record_evaluation


def run(job: Job) -> Summary:
    folder = job.folder("export_segmenter", job.item)
    surveyor = Surveyor(folder, many=True)
    val, test = (scoring.measure(surveyor, samples) for samples in outlined_sides(job, job.batches))

    if ratios := [pair for outcome in test for pair in outcome.ratios]:
        plots.plot_ratios(job.out / "ratios.png", ratios)
    worst = sorted(test, key=lambda outcome: -outcome.error)[:WORST]
    alone, timed = Surveyor(folder), [outcome.sample for outcome in [*test, *val] if outcome.sample.tubers]
    cost = {
        "parameters": job.summary("export_segmenter", job.item)["parameters"],
        "size_MB": (folder / NETWORK).stat().st_size / 1e6,
        "ms_per_tuber": milliseconds(lambda rgb, sample: alone.survey(rgb, [sample.tubers[0].box]), timed),
    }
    gallery = [scoring.draw_mistakes(outcome.sample, surveyor, 320) for outcome in worst]
    figures = partial(scoring.figures, defects=surveyor.card.defects)
    summary = record_evaluation(job, figures, val, test, cost, gallery, columns=2)
    return summary | {"model": surveyor.card.model, "export": job.version("export_segmenter", job.item)}
