"""Compare one study's variants on the test photos."""

import csv
from itertools import groupby
from operator import attrgetter

from tubergrade.datasets.samples import Sample
from tubergrade.datasets.split import ASSIGNMENTS
from tubergrade.errors import TubergradeError
from tubergrade.files import read_json
from tubergrade.studies.catalogue import STUDIES
from tubergrade.studies.detectors import compare_detectors
from tubergrade.studies.entrants import Entrant
from tubergrade.studies.light import compare_light
from tubergrade.studies.outlines import compare_outlines
from tubergrade.studies.report import Report, plot_curves, write_report
from tubergrade.studies.segmenters import compare_segmenters
from tubergrade.studies.settings import StudySettings, Training, trainings_of
from tubergrade.workflow.datasets import outlined_sides, require_defect_masks, side_of
from tubergrade.workflow.outputs import CURVE, Job, Summary

_CURVES = {"detector": ("train_loss", "train_box_loss", "val_mAP50"), "segmenter": ("train_loss", "val_defect_IoU")}


def run(job: Job, settings: StudySettings) -> Summary:
    study, trainings = STUDIES[job.item], trainings_of(job.item, settings)
    groups = {name: own["group"] for name, own in read_json(job.folder("split") / ASSIGNMENTS).items()}
    if study.kind:
        variants = {name: list(own) for name, own in groupby(trainings, attrgetter("variant"))}
        test = _test_photos(job, study.kind)
        entrants = [_entrant(job, own) for own in variants.values()]
        report = _compare(job.item, entrants, test, [groups[sample.name] for sample in test], settings)
        report.notes.append(_method(len(test), settings, trainings[0]))
        curves = {name: [_curve(job, training) for training in own] for name, own in variants.items()}
        plot_curves(job.out / "curves.png", curves, _CURVES[study.kind])
    else:
        report = compare_outlines(side_of(job, "val"), side_of(job, "test"), groups)
        report.notes.append("In brackets are 95% bootstrap intervals, over groups of test photos.")
    write_report(job.out, f"# {job.item}\n\n{study.question}\n", report)
    return {"trainings": len(trainings), **{key: job.summary("split")[key] for key in ("dataset", "test_set")}}


def _test_photos(job: Job, kind: str) -> list[Sample]:
    if kind == "detector":
        if not any(sample.tubers for sample in side_of(job, "test")):
            raise TubergradeError("no test photo shows a tuber; add labelled photos")
        return side_of(job, "test")
    require_defect_masks(job)
    return [sample for sample in outlined_sides(job, job.batches)[1] if sample.mask]


def _entrant(job: Job, seeds: list[Training]) -> Entrant:
    first = seeds[0]
    pretrained = first.recipe.pretrained or bool(first.recipe.weights or first.recipe.start_from)
    parameters = job.summary(f"train_{first.kind}", first.name)["parameters"]
    return Entrant(first.variant, pretrained, parameters, [job.folder(f"export_{s.kind}", s.name) for s in seeds])


def _compare(
    name: str, entrants: list[Entrant], test: list[Sample], groups: list[str], settings: StudySettings
) -> Report:
    if name == "light":
        return compare_light(entrants, test, groups, settings.light_column)
    return (compare_detectors if STUDIES[name].kind == "detector" else compare_segmenters)(entrants, test, groups)


def _method(photos: int, settings: StudySettings, first: Training) -> str:
    seeds = (
        f"and over {settings.seeds} seeds, whose mean is shown"
        if settings.seeds > 1
        else "only. There was one seed, so they leave out the luck of training; `--seeds 3` adds it"
    )
    warning = "" if settings.full else " This is the small budget: rank large models only from `--full`, on a GPU."
    recipe = first.recipe.model_dump()
    most = recipe.get("images_per_epoch") or recipe.get("tubers_per_epoch")
    return (
        f"Trained for {recipe['epochs']} epochs{f' of at most {most} images' * bool(most)} at {recipe['image_size']} "
        f"pixels, and scored on {photos} test photos.{warning} "
        f"In brackets are 95% bootstrap intervals, over groups of photos {seeds}."
    )


def _curve(job: Job, training: Training) -> dict[str, list[float]]:
    with (job.folder(f"train_{training.kind}", training.name) / CURVE).open(encoding="utf-8") as file:
        return {name: list(map(float, values)) for name, *values in zip(*csv.reader(file), strict=True)}
