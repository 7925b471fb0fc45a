"""What the two training steps share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tubergrade.models.recipe import Recipe
from tubergrade.reporting.plots import plot_curve
from tubergrade.reporting.tables import spreadsheet
from tubergrade.training.checkpoints import finish
from tubergrade.workspace.cluster import anywhere
from tubergrade.workspace.outputs import CURVE, WEIGHTS, StepContext, Summary
from tubergrade.workspace.records import rounded


def run_training(context: StepContext, recipe: Recipe, train: Callable[[Path, Path | None], None]) -> Summary:
    """`train` takes its checkpoint, and the weights that it starts from, if any."""
    checkpoint = context.cache / f"{context.inputs}.pt"
    for other in set(context.cache.iterdir()) - {checkpoint}:
        other.unlink()
    anywhere(partial(train, checkpoint, context.start))
    curve, parameters = finish(checkpoint, context.out / WEIGHTS)
    checkpoint.unlink()
    curve = rounded(curve)
    with spreadsheet(context.out / CURVE, list(curve[0])) as add:
        for row in curve:
            add(row.values())
    plot_curve(context.out / "curve.png", curve)
    losses = {"first_loss": curve[0]["train_loss"], "last_loss": curve[-1]["train_loss"]}
    return {"parameters": parameters, **losses, "recipe": recipe.model_dump()}
