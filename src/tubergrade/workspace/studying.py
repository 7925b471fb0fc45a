"""Compare one study's variants on the test photos."""

from itertools import groupby
from operator import attrgetter

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import read_json
from tubergrade.core.samples import Sample
from tubergrade.core.wording import counted
from tubergrade.datasets.split import ASSIGNMENTS
from tubergrade.studies.catalogue import STUDIES
from tubergrade.studies.detectors import compare_detectors
from tubergrade.studies.light import compare_light
from tubergrade.studies.outlines import compare_outlines
from tubergrade.studies.report import Report, plot_curves
from tubergrade.studies.segmenters import compare_segmenters
from tubergrade.studies.settings import StudySettings, Training
from tubergrade.studies.variants import TrainedVariant
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.datasets import outlined_held_out, read_split, require_defect_masks

_CURVES = {"detector": ("train_loss", "train_box_loss", "val_mAP50"), "segmenter": ("train_loss", "val_defect_IoU")}


def run_study(context: StepContext, settings: StudySettings, trainings: list[Training]) -> Report:
    assignments = read_json(context.folder("split") / ASSIGNMENTS)
    groups = {name: assignment["group"] for name, assignment in assignments.items()}
    kind = STUDIES[context.item].kind
    if kind is None:
        report = compare_outlines(read_split(context, "val"), read_split(context, "test"), groups)
        report.notes.append("In brackets are 95% bootstrap intervals, over groups of test photos.")
        return report

    by_variant = {name: list(seeds) for name, seeds in groupby(trainings, attrgetter("variant"))}
    test = _test_photos(context, kind)
    variants = [_trained_variant(context, seeds) for seeds in by_variant.values()]
    report = _compare(context.item, variants, test, [groups[sample.name] for sample in test], settings)
    report.notes.append(_method(len(test), settings, trainings[0]))
    curves = {}
    for name, seeds in by_variant.items():
        curves[name] = [context.curve(f"train_{training.kind}", training.name) for training in seeds]
    plot_curves(context.out / "curves.png", curves, _CURVES[kind])
    return report


def _test_photos(context: StepContext, kind: str) -> list[Sample]:
    if kind == "detector":
        if not any(sample.tubers for sample in read_split(context, "test")):
            raise TubergradeError("no test photo shows a tuber; add labelled photos")
        return read_split(context, "test")
    require_defect_masks(context)
    return [sample for sample in outlined_held_out(context, context.batches)[1] if sample.mask]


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
    length = counted(recipe["epochs"], "epoch")
    if most := recipe.get("images_per_epoch") or recipe.get("tubers_per_epoch"):
        length += f" of at most {counted(most, 'image')}"
    return (
        f"Trained for {length} at {recipe['image_size']} pixels, "
        f"and scored on {counted(photos, 'test photo')}.{warning} "
        f"In brackets are 95% bootstrap intervals, over groups of photos {seeds}."
    )
