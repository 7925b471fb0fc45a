"""What the two training steps share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tubergrade.evaluation.records import rounded
from tubergrade.models.recipe import Recipe
from tubergrade.reporting.plots import plot_curve
from tubergrade.reporting.tables import spreadsheet
from tubergrade.training.checkpoints import Curve, finish
from tubergrade.workspace.cluster import anywhere
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.extensions import load_extensions
from tubergrade.workspace.lineage import require_unseen
from tubergrade.workspace.outputs import CLASSIFIER_PREFIX, CURVE, WEIGHTS
from tubergrade.workspace.summaries import TrainingSummary

Train = Callable[[Path, Path | None], None]  # from its checkpoint, and the weights that it starts from


def run_training(
    context: StepContext, recipe: Recipe, train: Train, train_classifier: Train | None = None, **names: Any
) -> TrainingSummary:
    """Train here or on the cluster, going on from a killed run's last epoch, and write the weights and the curves."""
    if recipe.start_from:
        require_unseen(context, recipe.start_from)
    for other in context.cache.iterdir():
        if not other.name.endswith(f"{context.inputs_hash}.pt"):
            other.unlink()
    curve, parameters = _train(context, "", train, context.start)
    if train_classifier:
        start = context.start and context.start.with_name(CLASSIFIER_PREFIX + WEIGHTS)
        # The version that it starts from may have no classifier.
        if start and not start.exists():
            start = None
        _, classifier_parameters = _train(context, CLASSIFIER_PREFIX, train_classifier, start)
        parameters += classifier_parameters
    for checkpoint in context.cache.glob("*.pt"):
        checkpoint.unlink()
    return TrainingSummary(
        parameters=parameters,
        first_loss=curve[0]["train_loss"],
        last_loss=curve[-1]["train_loss"],
        recipe=recipe.model_dump(),
        **names,
    )


def _train(context: StepContext, prefix: str, train: Train, start: Path | None) -> tuple[Curve, int]:
    """Train one network, whose files' names begin with `prefix`. Returns its curve and its number of parameters."""
    checkpoint = context.cache / f"{prefix}{context.inputs_hash}.pt"
    anywhere(partial(_with_extensions, context.root, partial(train, checkpoint, start)))
    curve, parameters = finish(checkpoint, context.out / f"{prefix}{WEIGHTS}")
    curve = rounded(curve)
    with spreadsheet(context.out / f"{prefix}{CURVE}", list(curve[0])) as add:
        for row in curve:
            add(row.values())
    plot_curve(context.out / f"{prefix}curve.png", curve)
    return curve, parameters


def _with_extensions(root: Path, work: Callable[[], None]) -> None:
    """A cluster's worker has yet to register the workspace's models."""
    load_extensions(root)
    work()
