"""Publish stages' outputs to MLflow. It reads the outputs alone, and doing it twice changes nothing."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow.entities import Run

from tubergrade.core.files import hash_value, read_json
from tubergrade.evaluation.figure import packhouse_figures
from tubergrade.workspace.dvc.repository import commit_of
from tubergrade.workspace.graph import DETECTOR, SEGMENTER, Stage
from tubergrade.workspace.mlflow.store import Store, reaching
from tubergrade.workspace.outputs import CURVE, MANIFEST, METRICS, TABLE, Outputs

_EXPERIMENTS = {DETECTOR: "tubergrade-detectors", SEGMENTER: "tubergrade-segmenters"}
_AUDIT = "audit.html"
_NOTE_LENGTH = 5000  # characters, in some databases


def publish(outputs: Outputs, stage: Stage) -> str | None:
    """Returns the stage's page in MLflow. A server that is down costs no training: a later call catches up."""
    with reaching(outputs.root) as store:
        return publish_to(store(), outputs, stage)
    return None


def publish_to(store: Store, outputs: Outputs, stage: Stage) -> str:
    if stage.name == "audit":
        return store.link(_dataset_run(store, outputs), _AUDIT)
    run = _training_run(store, outputs, Stage(str(stage.step.each), stage.item))
    if stage.name.startswith("evaluate_"):
        _add_evaluation(store, outputs, stage, run)
    return store.link(run)


def publish_comparison(store: Store, outputs: Outputs) -> None:
    """Give the best pair of variants a run, with what a packhouse cares about."""
    chosen, version = outputs.summary("compare"), str(outputs.version("compare"))
    run = store.run("tubergrade-comparisons", f"{chosen['detector']}+{chosen['segmenter']}-{version[:6]}", version)
    if "candidate" not in run.data.tags:
        folder = outputs.folder("compare")
        metrics = [(key, value, 0) for key, value in packhouse_figures(chosen).items()]
        tags = {key: chosen[key] for key in ("candidate", "detector", "segmenter", "dataset")}
        tags["mlflow.note.content"] = (folder / TABLE).read_text("utf-8")[:_NOTE_LENGTH]
        store.log(run, {}, metrics, files_in(folder), commit_tags(outputs) | tags)


def _dataset_run(store: Store, outputs: Outputs) -> Run:
    split, version = outputs.summary("split"), str(outputs.version("audit"))
    run = store.run("tubergrade-datasets", split["dataset"][:8], split["dataset"])
    if run.data.tags.get("tubergrade.audit") != version:
        counts = [
            (key, value, 0) for key, value in (split | outputs.summary("audit")).items() if isinstance(value, int)
        ]
        tags = {"dataset": split["dataset"], "test_set": split["test_set"], **commit_tags(outputs)}
        store.log(run, {}, counts, [outputs.folder("audit") / _AUDIT], tags | {"tubergrade.audit": version})
    return run


def _training_run(store: Store, outputs: Outputs, stage: Stage) -> Run:
    folder, key = (
        outputs.folder(stage.name, stage.item),
        hash_value([stage.item, outputs.version(stage.name, stage.item)]),
    )
    run = store.run(_EXPERIMENTS[stage.name], f"{stage.item}-{key[:6]}", key)
    if "variant" not in run.data.tags:
        recipe, tags = outputs.summary(stage.name, stage.item)["recipe"], commit_tags(outputs)
        store.log(run, recipe, curve_metrics(outputs, stage), files_in(folder), tags | {"variant": stage.item})
    return run


def _add_evaluation(store: Store, outputs: Outputs, stage: Stage, run: Run) -> None:
    version = str(outputs.version(stage.name, stage.item))
    if run.data.tags.get("tubergrade.evaluation") == version:
        return
    folder, summary = outputs.folder(stage.name, stage.item), outputs.summary(stage.name, stage.item)
    exported = outputs.folder(stage.step.inputs[0], stage.item)
    files = [*files_in(folder), *files_in(exported)]
    tags = {key: summary[key] for key in ("dataset", "test_set")}
    tags["mlflow.note.content"] = f"[The dataset's audit]({store.link(_dataset_run(store, outputs), _AUDIT)})"
    store.log(run, {}, score_metrics(read_json(folder / METRICS)), files, tags | {"tubergrade.evaluation": version})


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != MANIFEST]


def curve_metrics(outputs: Outputs, stage: Stage) -> list[tuple[str, float, int]]:
    with (outputs.folder(stage.name, stage.item) / CURVE).open(encoding="utf-8") as file:
        return [(name, float(row[name]), int(row["epoch"])) for row in csv.DictReader(file) for name in list(row)[1:]]


def score_metrics(scores: dict[str, Any]) -> Iterator[tuple[str, float, int]]:
    """`val_` names belong to the curves, so the exported model's validation figures are `exported_val_`."""
    for side, prefix in (("val", "exported_val"), ("test", "test")):
        figures = scores.pop(side)
        classes = figures.pop("classes", {})
        yield from ((f"{prefix}_{name}", value, 0) for name, value in figures.items())
        for label, own in classes.items() if side == "test" else ():
            yield from ((f"test_by_class/{label}/{name}", value, 0) for name, value in own.items())
    yield from ((name, value, 0) for name, value in scores.items())


def commit_tags(outputs: Outputs) -> dict[str, str]:
    commit, edited = commit_of(outputs.root)
    return {"mlflow.source.git.commit": commit, "uncommitted_changes": str(edited).lower()}
