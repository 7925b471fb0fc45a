"""Compare one study's variants on the test photos."""

import csv
from itertools import groupby
from operator import attrgetter

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import read_json
from tubergrade.core.samples import Sample
from tubergrade.datasets.split import ASSIGNMENTS
from tubergrade.studies.catalogue import STUDIES
from tubergrade.studies.detectors import compare_detectors
from tubergrade.studies.light import compare_light
from tubergrade.studies.outlines import compare_outlines
from tubergrade.studies.report import Report, plot_curves, write_report
from tubergrade.studies.segmenters import compare_segmenters
from tubergrade.studies.settings import StudySettings, Training, trainings_of
from tubergrade.studies.variants import TrainedVariant
from tubergrade.workspace.datasets import outlined_sides, require_defect_masks, side_of
from tubergrade.workspace.outputs import CURVE, StepContext, Summary

_CURVES = {"detector": ("train_loss", "train_box_loss", "val_mAP50"), "segmenter": ("train_loss", "val_defect_IoU")}


def run(context: StepContext, settings: StudySettings) -> Summary:
    study, trainings = STUDIES[context.item], trainings_of(context.item, settings)
    groups = {name: own["group"] for name, own in read_json(context.folder("split") / ASSIGNMENTS).items()}
    if study.kind:
        seeds = {name: list(own) for name, own in groupby(trainings, attrgetter("variant"))}
        test = _test_photos(context, study.kind)
        variants = [_trained_variant(context, own) for own in seeds.values()]
        report = _compare(context.item, variants, test, [groups[sample.name] for sample in test], settings)
        report.notes.append(_method(len(test), settings, trainings[0]))
        curves = {name: [_curve(context, training) for training in own] for name, own in seeds.items()}
        plot_curves(context.out / "curves.png", curves, _CURVES[study.kind])
    else:
        report = compare_outlines(side_of(context, "val"), side_of(context, "test"), groups)
        report.notes.append("In brackets are 95% bootstrap intervals, over groups of test photos.")
    write_report(context.out, f"# {context.item}\n\n{study.question}\n", report)
    return {"trainings": len(trainings), **{key: context.summary("split")[key] for key in ("dataset", "test_set")}}


def _test_photos(context: StepContext, kind: str) -> list[Sample]:
    if kind == "detector":
        if not any(sample.tubers for sample in side_of(context, "test")):
            raise TubergradeError("no test photo shows a tuber; add labelled photos")
        return side_of(context, "test")
    require_defect_masks(context)
    return [sample for sample in outlined_sides(context, context.batches)[1] if sample.mask]


def _trained_variant(context: StepContext, seeds: list[Training]) -> TrainedVariant:
    first = seeds[0]
    pretrained = first.recipe.pretrained or bool(first.recipe.weights or first.recipe.start_from)
    parameters = context.summary(f"train_{first.kind}", first.name)["parameters"]
    return TrainedVariant(
        first.variant, pretrained, parameters, [context.folder(f"export_{s.kind}", s.name) for s in seeds]
    )


def _compare(
    name: str, variants: list[TrainedVariant], test: list[Sample], groups: list[str], settings: StudySettings
) -> Report:
    if name == "light":
        return compare_light(variants, test, groups, settings.light_column)
    return (compare_detectors if STUDIES[name].kind == "detector" else compare_segmenters)(variants, test, groups)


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


def _curve(context: StepContext, training: Training) -> dict[str, list[float]]:
    with (context.folder(f"train_{training.kind}", training.name) / CURVE).open(encoding="utf-8") as file:
        return {name: list(map(float, values)) for name, *values in zip(*csv.reader(file), strict=True)}
