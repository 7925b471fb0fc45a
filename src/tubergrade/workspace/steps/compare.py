"""Rank the variants on validation, and score the best pair as `grade` runs it."""

import shutil
from typing import Any

from tubergrade.core.files import hash_value, write_json, write_text
from tubergrade.evaluation import segmentation as scoring
from tubergrade.evaluation.figure import PACKHOUSE
from tubergrade.evaluation.trial import Trial, Truth
from tubergrade.grading.grader import Grader
from tubergrade.grading.model_folder import ModelCard
from tubergrade.grading.rules import Rules
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter
from tubergrade.reporting.tables import markdown
from tubergrade.workspace.datasets import outlined_sides
from tubergrade.workspace.outputs import METRICS, TABLE, StepContext, Summary
from tubergrade.workspace.records import flatten, rounded

# The validation figures whose sum picks the best variant, and the other columns of its table.
_MERITS = {
    "detector": ("val_graded_mAP50", "val_mAP50-95"),
    "segmenter": ("val_defect_IoU", "val_kinds_IoU", "val_outline_IoU"),
}
_COLUMNS = {
    "detector": ("test_mAP50", "test_mAP50-95", "test_graded_mAP50", "test_F1", "size_MB", "ms_per_photo"),
    "segmenter": (
        "test_defect_IoU",
        "test_MIoU",
        "test_outline_IoU",
        "test_absolute_accuracy",
        "size_MB",
        "ms_per_tuber",
    ),
}
_CHAIN = ("outline_IoU", "defect_IoU", "absolute_accuracy", "no_defect_accuracy", "mean_error_points")


def run(context: StepContext, rules: Rules) -> Summary:
    best, exports, sections = {}, [], []
    for kind, variants in (("detector", context.detectors), ("segmenter", context.segmenters)):
        _drop_others(context, kind, variants)
        rows = {variant: context.summary(f"evaluate_{kind}", variant) for variant in variants}
        merits = {variant: sum(row.get(key, 0) for key in _MERITS[kind]) for variant, row in rows.items()}
        ranked = sorted(variants, key=merits.__getitem__, reverse=True)
        best[kind] = ranked[0]
        exports.append(rows[ranked[0]]["export"])
        shown = [key for key in ("model", *_MERITS[kind], *_COLUMNS[kind]) if key in rows[ranked[0]]]
        table = markdown([{kind: variant, **{key: rows[variant][key] for key in shown}} for variant in ranked])
        sections.append(f"## {kind.capitalize()}s, best on validation first\n\n{table}")

    chain = _score_chain(context, best, rules)
    write_json(context.out / METRICS, chain)
    pair = f"{best['detector']}, then {best['segmenter']} in its boxes"
    packhouse = _table(chain, {key: figure.name for key, figure in PACKHOUSE.items()})
    sections.insert(0, f"## The grades, under the rules: {pair}\n\n{packhouse}")
    sections.append(f"## The whole chain: {pair}\n\n{_table(chain, {key: key for key in _CHAIN})}")
    write_text(context.out / TABLE, "\n".join(sections))
    return best | flatten(chain) | {"candidate": hash_value(exports), "dataset": context.summary("split")["dataset"]}


def _score_chain(context: StepContext, best: dict[str, str], rules: Rules) -> dict[str, dict[str, Any]]:
    detector = Detector(context.folder("export_detector", best["detector"]), concurrent=True)
    segmenter = Segmenter(context.folder("export_segmenter", best["segmenter"]), concurrent=True)
    grader = Grader(ModelCard(version=0, dataset="", rules=rules), detector, segmenter)
    truth = Truth(context.summary("split")["classes"], grader.defects, rules)
    chain = {}
    for side, samples in zip(("val", "test"), outlined_sides(context, context.batches), strict=True):
        trial = Trial(grader, samples, truth)
        figures = trial.figures()
        packhouse = {key: figures[figure] for key, figure in PACKHOUSE.items() if figure in figures}
        chain[side] = rounded(packhouse | scoring.figures(trial.surfaces, grader.defects))
    return chain


def _table(chain: dict[str, dict[str, Any]], headings: dict[str, str]) -> str:
    measured = [key for key in headings if any(key in figures for figures in chain.values())]
    rows = [
        {"photos": side} | {headings[key]: figures.get(key, "") for key in measured} for side, figures in chain.items()
    ]
    return markdown(rows)


def _drop_others(context: StepContext, kind: str, variants: list[str]) -> None:
    """This stage depends on the whole folder, and a clone would lack a removed variant's scores."""
    for folder in context.folder(f"evaluate_{kind}").glob("*/"):
        if folder.name not in variants:
            shutil.rmtree(folder)
