"""What the two training steps share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tubergrade.cluster import anywhere
from tubergrade.plots import plot_curve
from tubergrade.progress import finish
from tubergrade.recipe import Recipe
from tubergrade.tables import spreadsheet
from tubergrade.workflow.outputs import CURVE, WEIGHTS, Job, Summary
from tubergrade.workflow.records import rounded


def run_training(job: Job, recipe: Recipe, train: Callable[[Path, Path | None], None]) -> Summary:
    """`train` takes its checkpoint, and the weights that it starts from, if any."""
    checkpoint = job.cache / f"{job.inputs}.pt"
    for other in set(job.cache.iterdir()) - {checkpoint}:
        other.unlink()
    anywhere(partial(train, checkpoint, job.start))
    curve, parameters = finish(checkpoint, job.out / WEIGHTS)
    checkpoint.unlink()
    curve = rounded(curve)
    with spreadsheet(job.out / CURVE, list(curve[0])) as add:
        for row in curve:
            add(row.values())
    plot_curve(job.out / "curve.png", curve)
    losses = {"first_loss": curve[0]["train_loss"], "last_loss": curve[-1]["train_loss"]}
    return {"parameters": parameters, **losses, "recipe": recipe.model_dump()}
