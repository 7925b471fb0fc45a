"""One segmenter's scores."""

from tubergrade.assets.audit import audit
from tubergrade.assets.export_segmenter import export_segmenter
from tubergrade.assets.matte import matte
from tubergrade.assets.split import split
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_evaluation
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import EvaluationSummary


@step(
    deps=[export_segmenter, split, matte, audit],
    each="segmenter",
    group="models",
    publish=publish_evaluation,
    presents=True,
    is_light=True,
)
def evaluate_segmenter(context: StepContext) -> EvaluationSummary:
    """Score an exported segmenter in the labelled boxes, and show its worst mistakes."""
    from tubergrade.evaluation.segmenter_report import evaluate
    from tubergrade.workspace.datasets import outlined_held_out
    from tubergrade.workspace.evaluations import record_evaluation

    val, test = outlined_held_out(context, context.batches)
    evaluation = evaluate(context.folder("export_segmenter", context.item), val, test, context.out)
    return record_evaluation(context, "export_segmenter", evaluation)
