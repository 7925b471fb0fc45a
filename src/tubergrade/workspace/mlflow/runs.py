"""What stages put into MLflow. It reads their outputs alone, and doing it twice changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tubergrade.core.files import hash_value, read_json
from tubergrade.evaluation.figure import packhouse_figures
from tubergrade.workspace.durations import span_of
from tubergrade.workspace.dvc.repository import commit_of
from tubergrade.workspace.mlflow.address import comparison_page, run_page
from tubergrade.workspace.outputs import MANIFEST, METRICS, TABLE, Outputs
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import CompareSummary, EvaluationSummary, SplitSummary, TrainingSummary

if TYPE_CHECKING:
    from mlflow.entities import Run

    from tubergrade.workspace.mlflow.store import Store

NOTE, COMMIT = "mlflow.note.content", "mlflow.source.git.commit"
_NOTE_LENGTH = 5000  # characters, in some databases
_GOES_ON = "\n\n*The rest is among the artifacts.*"
TRAININGS = "tubergrade.trainings"  # a tag of a comparison, with links in Markdown
COMPARISONS = "tubergrade-comparisons"
Metric = tuple[str, float, int]  # its name, its value and its step
_AUDIT = "audit.html"


def publish_dataset(store: Store, outputs: Outputs, stage: Stage) -> str:
    """Give the dataset a run, with its counts and its audit. Returns the audit's page."""
    return store.link(_dataset_run(store, outputs), _AUDIT)


def publish_training(store: Store, outputs: Outputs, stage: Stage) -> str:
    """Give a variant a run, with its recipe, its curves and its weights."""
    return store.link(_training_run(store, outputs, str(stage.step.each), stage.item))


def publish_evaluation(store: Store, outputs: Outputs, stage: Stage) -> str:
    """Add a variant's scores, its plots and its exported model to its run."""
    run = _training_run(store, outputs, str(stage.step.each), stage.item)
    version = str(outputs.version(stage.name, stage.item))
    if run.data.tags.get("tubergrade.evaluation") != version:
        folder, summary = (
            outputs.folder(stage.name, stage.item),
            outputs.read(EvaluationSummary, stage.name, stage.item),
        )
        files = [*files_in(folder), *files_in(outputs.folder(f"export_{stage.step.each}", stage.item))]
        tags = {
            "dataset": summary.dataset,
            "test_set": summary.test_set,
            NOTE: f"[The dataset's audit]({run_page(_dataset_run(store, outputs), _AUDIT)})",
            "tubergrade.evaluation": version,
        }
        store.log(run, {}, score_metrics(folder), files, tags)
    return store.link(run)


def publish_comparison(store: Store, outputs: Outputs, stage: Stage) -> str:
    """Give the best pair of variants a run, with what a packhouse cares about. Returns the page of all variants."""
    chosen, version = outputs.read(CompareSummary, stage.name), str(outputs.version(stage.name))
    run = store.run(COMPARISONS, f"{chosen.detector}+{chosen.segmenter}-{version[:6]}", version)
    trainings = {
        (kind, scored.name): _training_run(store, outputs, kind, scored.name)
        for kind in chosen.variants
        for scored in sorted(outputs.folder(f"evaluate_{kind}").glob("*/"))
    }
    if "candidate" not in run.data.tags:
        folder = outputs.folder(stage.name)
        metrics = [(key, value, 0) for key, value in packhouse_figures(chosen.model_dump()).items()]
        tags = {**chosen.variants, "candidate": chosen.candidate, "dataset": chosen.dataset}
        best = {kind: trainings[kind, variant] for kind, variant in chosen.variants.items()}
        tags[TRAININGS] = " and ".join(f"[the {kind}'s run]({run_page(training)})" for kind, training in best.items())
        tags[NOTE] = as_note(f"From {tags[TRAININGS]}.\n\n{(folder / TABLE).read_text('utf-8')}")
        store.log(run, {}, metrics, files_in(folder), commit_tags(outputs) | tags)
    return f"{store.url}/{comparison_page(list(trainings.values()))}"


def as_note(markdown: str) -> str:
    """Cut a text that is too long for MLflow at the end of a line, and say so."""
    if len(markdown) <= _NOTE_LENGTH:
        return markdown
    return markdown[: _NOTE_LENGTH - len(_GOES_ON)].rpartition("\n")[0] + _GOES_ON


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != MANIFEST]


def curve_metrics(outputs: Outputs, step: str, item: str) -> Iterator[Metric]:
    curve = outputs.curve(step, item)
    epochs = curve.pop("epoch")
    for name, values in curve.items():
        for epoch, value in zip(epochs, values, strict=True):
            yield name, value, int(epoch)


def score_metrics(folder: Path) -> Iterator[Metric]:
    """Name an evaluation's figures. `val_` belongs to the curves, so the exported model's are `exported_val_`."""
    scores = read_json(folder / METRICS)
    val, test = scores.pop("val"), scores.pop("test")
    val.pop("classes", None)
    groups = {f"test_by_class/{label}/": figures for label, figures in test.pop("classes", {}).items()}
    for prefix, figures in {"exported_val_": val, "test_": test, **groups, "": scores}.items():
        for name, value in figures.items():
            yield prefix + name, value, 0


def commit_tags(outputs: Outputs) -> dict[str, str]:
    commit, edited = commit_of(outputs.root)
    return {COMMIT: commit, "uncommitted_changes": str(edited).lower()}


def _dataset_run(store: Store, outputs: Outputs) -> Run:
    split, version = outputs.read(SplitSummary, "split"), str(outputs.version("audit"))
    run = store.run("tubergrade-datasets", split.dataset[:8], split.dataset)
    if run.data.tags.get("tubergrade.audit") != version:
        figures = split.model_dump() | outputs.summary("audit")
        counts = [(key, value, 0) for key, value in figures.items() if isinstance(value, int)]
        tags = {"dataset": split.dataset, "test_set": split.test_set, **commit_tags(outputs)}
        store.log(run, {}, counts, [outputs.folder("audit") / _AUDIT], tags | {"tubergrade.audit": version})
    return run


def _training_run(store: Store, outputs: Outputs, kind: str, variant: str) -> Run:
    step = f"train_{kind}"
    key = hash_value([variant, outputs.version(step, variant)])
    run = store.run(f"tubergrade-{kind}s", f"{variant}-{key[:6]}", key, span_of(outputs, step, variant))
    if "variant" not in run.data.tags:
        recipe = outputs.read(TrainingSummary, step, variant).recipe
        files, tags = files_in(outputs.folder(step, variant)), commit_tags(outputs) | {"variant": variant}
        store.log(run, recipe, curve_metrics(outputs, step, variant), files, tags)
    return run
