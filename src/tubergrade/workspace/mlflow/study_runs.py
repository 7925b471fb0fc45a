"""A study in MLflow: one run with its report, and under it a run for each training."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tubergrade.core.files import hash_value
from tubergrade.studies.settings import trainings_of
from tubergrade.workspace.mlflow.address import comparison_page
from tubergrade.workspace.mlflow.runs import NOTE, as_note, commit_tags, curve_metrics, files_in, score_metrics
from tubergrade.workspace.outputs import TABLE
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import StudySummary
from tubergrade.workspace.workspace import Workspace

if TYPE_CHECKING:
    from tubergrade.workspace.mlflow.store import Store

_DONE = "tubergrade.published"


def publish_study(store: Store, workspace: Workspace, stage: Stage) -> str:
    """Returns the page that compares its runs, or its report if it trains nothing. The weights stay in DVC."""
    name, folder = stage.item, workspace.folder(stage.name, stage.item)
    settings, experiment = workspace.params().study[name], f"tubergrade-study-{name}"
    version, summary = str(workspace.version(stage.name, name)), workspace.read(StudySummary, stage.name, name)
    tags = {"study": name, "dataset": summary.dataset, "test_set": summary.test_set, **commit_tags(workspace)}
    parent = store.run(experiment, f"{name}-{version[:6]}", version)

    runs = []
    for training in trainings_of(name, settings):
        label = f"{training.variant}, seed {training.recipe.seed}" if settings.seeds > 1 else training.variant
        run = store.run(experiment, label, hash_value([version, label]))
        runs.append(run)
        if _DONE not in run.data.tags:
            scored = workspace.folder(f"evaluate_{training.kind}", training.name)
            figures = [*curve_metrics(workspace, f"train_{training.kind}", training.name), *score_metrics(scored)]
            marks = {"variant": training.variant, "mlflow.parentRunId": parent.info.run_id, _DONE: "true"}
            store.log(run, training.recipe.model_dump(), figures, files_in(scored), tags | marks)

    comparison = comparison_page(runs)
    if _DONE not in parent.data.tags:
        note = (folder / TABLE).read_text("utf-8")
        if runs:
            note = f"[Compare the runs]({comparison})\n\n{note}"
        marks = {NOTE: as_note(note), _DONE: "true"}
        store.log(parent, settings.model_dump(), [], files_in(folder), tags | marks)
    return f"{store.url}/{comparison}" if runs else store.link(parent)
