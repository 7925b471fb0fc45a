"""All variants in one table."""

from tubergrade.assets.evaluate_detector import evaluate_detector
from tubergrade.assets.evaluate_segmenter import evaluate_segmenter
from tubergrade.assets.matte import matte
from tubergrade.assets.split import split
from tubergrade.grading.rules import Rules
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_comparison
from tubergrade.workspace.outputs import METRICS, TABLE
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import CompareSummary, SplitSummary


@step(
    deps=[evaluate_detector, evaluate_segmenter, split, matte],
    group="models",
    reads_rules=True,
    has_metrics=True,
    publish=publish_comparison,
    presents=True,
    is_light=True,
)
def compare(context: StepContext, rules: Rules) -> CompareSummary:
    """Rank the variants on validation, and score the best pair as `grade` runs it."""
    from tubergrade.core.files import hash_value, write_json, write_text
    from tubergrade.evaluation.records import flatten
    from tubergrade.workspace.comparing import describe, headlines, rank_variants, score_chain

    detectors, segmenters = rank_variants(context, "detector"), rank_variants(context, "segmenter")
    chain = score_chain(context, detectors.best, segmenters.best, rules)
    write_json(context.out / "scores.json", chain)
    write_json(context.out / METRICS, headlines(chain))
    write_text(context.out / TABLE, describe(detectors, segmenters, chain))
    return CompareSummary(
        detector=detectors.best,
        segmenter=segmenters.best,
        candidate=hash_value([detectors.best_export, segmenters.best_export]),
        dataset=context.read(SplitSummary, "split").dataset,
        **flatten(chain),
    )
