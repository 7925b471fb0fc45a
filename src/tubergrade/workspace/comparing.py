"""Rank the variants on validation, and score the best pair as `grade` runs it."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tubergrade.evaluation import segmentation as scoring
from tubergrade.evaluation.figure import GRADED_MAP, PACKHOUSE
from tubergrade.evaluation.model_scores import ModelScores, Truth
from tubergrade.evaluation.records import Figures, rounded
from tubergrade.grading.grader import Grader
from tubergrade.grading.model_folder import ModelCard
from tubergrade.grading.rules import Rules
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter
from tubergrade.reporting.tables import markdown
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.datasets import outlined_held_out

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
_CHAIN = ("graded_mAP50", "outline_IoU", "defect_IoU", "absolute_accuracy", "no_defect_accuracy", "mean_error_points")
_HEADLINES = (*PACKHOUSE, "graded_mAP50", "outline_IoU", "defect_IoU")


@dataclass(frozen=True)
class Ranking:
    """One kind's variants, in a table with the best first."""

    best: str
    best_export: str  # the hash of its exported model
    table: str


def rank_variants(context: StepContext, kind: Literal["detector", "segmenter"]) -> Ranking:
    variants = context.items[kind]
    _drop_others(context, kind, variants)
    rows = {variant: context.summary(f"evaluate_{kind}", variant) for variant in variants}
    merits = {variant: sum(row.get(key, 0) for key in _MERITS[kind]) for variant, row in rows.items()}
    ranked = sorted(variants, key=merits.__getitem__, reverse=True)
    best = ranked[0]
    shown = [key for key in ("model", *_MERITS[kind], *_COLUMNS[kind]) if key in rows[best]]
    table = markdown([{kind: variant, **{key: rows[variant][key] for key in shown}} for variant in ranked])
    return Ranking(best, rows[best]["export"], table)


def describe(detectors: Ranking, segmenters: Ranking, chain: dict[str, Figures]) -> str:
    """Put the comparison into Markdown, with what a packhouse cares about first."""
    pair = f"{detectors.best}, then {segmenters.best} in its boxes"
    sections = {
        f"The grades, under the rules: {pair}": _table(chain, {key: figure.name for key, figure in PACKHOUSE.items()}),
        "Detectors, best on validation first": detectors.table,
        "Segmenters, best on validation first": segmenters.table,
        f"The whole chain: {pair}": _table(chain, {key: key for key in _CHAIN}),
    }
    return "\n".join(f"## {title}\n\n{table}" for title, table in sections.items())


def score_chain(context: StepContext, best_detector: str, best_segmenter: str, rules: Rules) -> dict[str, Figures]:
    """Score a pair as `grade` runs it, on the validation and on the test photos."""
    detector = Detector(context.folder("export_detector", best_detector), concurrent=True)
    segmenter = Segmenter(context.folder("export_segmenter", best_segmenter), concurrent=True)
    grader = Grader(ModelCard(version=0, dataset="", rules=rules), detector, segmenter)
    truth = Truth(context.summary("split")["classes"], grader.defects, rules)
    chain = {}
    for split, samples in zip(("val", "test"), outlined_held_out(context, context.batches), strict=True):
        scores = ModelScores(grader, samples, truth)
        figures = scores.figures()
        packhouse = {key: figures[figure] for key, figure in PACKHOUSE.items() if figure in figures}
        chain[split] = rounded(
            packhouse | {"graded_mAP50": figures[GRADED_MAP]} | scoring.figures(scores.surfaces, grader.defects)
        )
    return chain


def headlines(chain: dict[str, Figures]) -> dict[str, Figures]:
    """Pick the few figures that DVC's tables have room for."""
    return {split: {key: figures[key] for key in _HEADLINES if key in figures} for split, figures in chain.items()}


def _table(chain: dict[str, Figures], headings: dict[str, str]) -> str:
    measured = [key for key in headings if any(key in figures for figures in chain.values())]
    rows = [
        {"photos": split} | {headings[key]: figures.get(key, "") for key in measured}
        for split, figures in chain.items()
    ]
    return markdown(rows)


def _drop_others(context: StepContext, kind: str, variants: Sequence[str]) -> None:
    """This stage depends on the whole folder, and a clone would lack a removed variant's scores."""
    for folder in context.folder(f"evaluate_{kind}").glob("*/"):
        if folder.name not in variants:
            shutil.rmtree(folder)
