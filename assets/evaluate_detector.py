"""One detector's scores."""

from tubergrade.assets.audit import audit
from tubergrade.assets.export_detector import export_detector
from tubergrade.assets.split import split
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_evaluation
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import EvaluationSummary


@step(
    deps=[export_detector, split, audit],
    each="detector",
    group="models",
    publish=publish_evaluation,
    presents=True,
    is_light=True,
)
def evaluate_detector(context: StepContext) -> EvaluationSummary:
    """Score an exported detector on the validation and the test photos, and show its worst mistakes."""
    from tubergrade.evaluation.detector_report import evaluate
    from tubergrade.workspace.datasets import read_split
    from tubergrade.workspace.evaluations import record_evaluation

    val, test = read_split(context, "val"), read_split(context, "test")
    evaluation = evaluate(context.folder("export_detector", context.item), val, test, context.out)
    return record_evaluation(context, "export_detector", evaluation)
