"""What the two training steps share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tubergrade.evaluation.records import rounded
from tubergrade.models.recipe import Recipe
from tubergrade.reporting.plots import plot_curve
from tubergrade.reporting.tables import spreadsheet
from tubergrade.training.checkpoints import finish
from tubergrade.workspace.cluster import anywhere
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.extensions import load_extensions
from tubergrade.workspace.lineage import require_unseen
from tubergrade.workspace.outputs import CURVE, WEIGHTS
from tubergrade.workspace.summaries import TrainingSummary

Train = Callable[[Path, Path | None], None]  # from its checkpoint, and the weights that it starts from


def run_training(context: StepContext, recipe: Recipe, train: Train, **names: Any) -> TrainingSummary:
    """Train here or on the cluster, going on from a killed run's last epoch, and write the weights and the curve."""
    if recipe.start_from:
        require_unseen(context, recipe.start_from)
    checkpoint = context.cache / f"{context.inputs_hash}.pt"
    for other in set(context.cache.iterdir()) - {checkpoint}:
        other.unlink()
    anywhere(partial(_with_extensions, context.root, partial(train, checkpoint, context.start)))
    curve, parameters = finish(checkpoint, context.out / WEIGHTS)
    checkpoint.unlink()

    curve = rounded(curve)
    with spreadsheet(context.out / CURVE, list(curve[0])) as add:
        for row in curve:
            add(row.values())
    plot_curve(context.out / "curve.png", curve)
    return TrainingSummary(
        parameters=parameters,
        first_loss=curve[0]["train_loss"],
        last_loss=curve[-1]["train_loss"],
        recipe=recipe.model_dump(),
        **names,
    )


def _with_extensions(root: Path, work: Callable[[], None]) -> None:
    """A cluster's worker has yet to register the workspace's models."""
    load_extensions(root)
    work()
