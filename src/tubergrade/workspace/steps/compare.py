"""Rank the variants on validation, and score the best pair as `grade` runs it."""

import shutil

from tubergrade.core.files import hash_value, write_json, write_text
from tubergrade.evaluation import segmentation as scoring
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


def run(context: StepContext) -> Summary:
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

    detector = Detector(context.folder("export_detector", best["detector"]), concurrent=True)
    segmenter = Segmenter(context.folder("export_segmenter", best["segmenter"]), concurrent=True)
    outcomes = (scoring.measure(segmenter, samples, detector) for samples in outlined_sides(context, context.batches))
    val, test = (rounded(scoring.figures(own, segmenter.card.defects)) for own in outcomes)
    chain = {"val": val, "test": test}
    write_json(context.out / METRICS, chain)
    table = markdown(
        [{"photos": side, **{key: own[key] for key in _CHAIN if key in own}} for side, own in chain.items()]
    )
    sections.append(f"## The whole chain: {best['detector']}, then {best['segmenter']} in its boxes\n\n{table}")
    write_text(context.out / TABLE, "\n".join(sections))
    return best | flatten(chain) | {"candidate": hash_value(exports), "dataset": context.summary("split")["dataset"]}


def _drop_others(context: StepContext, kind: str, variants: list[str]) -> None:
    """This stage depends on the whole folder, and a clone would lack a removed variant's scores."""
    for folder in context.folder(f"evaluate_{kind}").glob("*/"):
        if folder.name not in variants:
            shutil.rmtree(folder)
