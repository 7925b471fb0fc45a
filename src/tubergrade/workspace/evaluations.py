"""What the two evaluating steps write."""

from tubergrade.core.files import write_json
from tubergrade.core.images import write_image
from tubergrade.evaluation.records import Evaluation, flatten, rounded
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import METRICS, MISTAKES
from tubergrade.workspace.summaries import EvaluationSummary, ExportSummary, SplitSummary


def record_evaluation(context: StepContext, export_step: str, evaluation: Evaluation) -> EvaluationSummary:
    parameters = context.read(ExportSummary, export_step, context.item).parameters
    scores = rounded({"val": evaluation.val, "test": evaluation.test, "parameters": parameters, **evaluation.cost})
    write_json(context.out / METRICS, scores)
    write_json(context.out / "slices.json", rounded(evaluation.slices))
    write_image(context.out / MISTAKES, evaluation.mistakes)
    split = context.read(SplitSummary, "split")
    return EvaluationSummary(
        model=evaluation.model,
        export=str(context.version(export_step, context.item)),
        dataset=split.dataset,
        test_set=split.test_set,
        **flatten(scores),
    )
