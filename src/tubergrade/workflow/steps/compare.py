"""Rank the variants on validation, and score the best pair as `grade` runs it."""

import shutil

from tubergrade.files import hash_value, write_json, write_text
from tubergrade.grading.finder import Finder
from tubergrade.grading.surveyor import Surveyor
from tubergrade.segmentation import scoring
from tubergrade.tables import markdown
from tubergrade.workflow.datasets import outlined_sides
from tubergrade.workflow.outputs import METRICS, TABLE, Job, Summary
from tubergrade.workflow.records import flatten, rounded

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


def run(job: Job) -> Summary:
    best, exports, sections = {}, [], []
    for kind, variants in (("detector", job.detectors), ("segmenter", job.segmenters)):
        _drop_others(job, kind, variants)
        rows = {variant: job.summary(f"evaluate_{kind}", variant) for variant in variants}
        merits = {variant: sum(row.get(key, 0) for key in _MERITS[kind]) for variant, row in rows.items()}
        ranked = sorted(variants, key=merits.__getitem__, reverse=True)
        best[kind] = ranked[0]
        exports.append(rows[ranked[0]]["export"])
        shown = [key for key in ("model", *_MERITS[kind], *_COLUMNS[kind]) if key in rows[ranked[0]]]
        table = markdown([{kind: variant, **{key: rows[variant][key] for key in shown}} for variant in ranked])
        sections.append(f"## {kind.capitalize()}s, best on validation first\n\n{table}")

    finder = Finder(job.folder("export_detector", best["detector"]), many=True)
    surveyor = Surveyor(job.folder("export_segmenter", best["segmenter"]), many=True)
    outcomes = (scoring.measure(surveyor, samples, finder) for samples in outlined_sides(job, job.batches))
    val, test = (rounded(scoring.figures(own, surveyor.card.defects)) for own in outcomes)
    chain = {"val": val, "test": test}
    write_json(job.out / METRICS, chain)
    table = markdown(
        [{"photos": side, **{key: own[key] for key in _CHAIN if key in own}} for side, own in chain.items()]
    )
    sections.append(f"## The whole chain: {best['detector']}, then {best['segmenter']} in its boxes\n\n{table}")
    write_text(job.out / TABLE, "\n".join(sections))
    return best | flatten(chain) | {"candidate": hash_value(exports), "dataset": job.summary("split")["dataset"]}


def _drop_others(job: Job, kind: str, variants: list[str]) -> None:
    """This stage depends on the whole folder, and a clone would lack a removed variant's scores."""
    for folder in job.folder(f"evaluate_{kind}").glob("*/"):
        if folder.name not in variants:
            shutil.rmtree(folder)
