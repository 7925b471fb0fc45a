"""A study in MLflow: one run with its report, and under it a run for each training."""

import json
from urllib.parse import urlencode

from tubergrade.core.files import hash_value, read_json
from tubergrade.studies.settings import trainings_of
from tubergrade.workspace.graph import STUDY, Stage
from tubergrade.workspace.mlflow.publish import commit_tags, curve_metrics, files_in, score_metrics
from tubergrade.workspace.mlflow.store import reaching
from tubergrade.workspace.outputs import METRICS, TABLE
from tubergrade.workspace.workspace import Workspace

_DONE = "tubergrade.published"


def publish_study(workspace: Workspace, name: str) -> str | None:
    """Returns the page that compares its runs, or its report if it trains nothing. The weights stay in DVC."""
    settings, experiment = workspace.params().study[name], f"tubergrade-study-{name}"
    version, summary = str(workspace.version(STUDY, name)), workspace.summary(STUDY, name)
    tags = {"study": name, "dataset": summary["dataset"], "test_set": summary["test_set"], **commit_tags(workspace)}
    with reaching(workspace.root) as opened:
        store, ids = opened(), []
        parent = store.run(experiment, f"{name}-{version[:6]}", version)
        for own in trainings_of(name, settings):
            label = own.variant + f", seed {own.recipe.seed}" * (settings.seeds > 1)
            ids.append((run := store.run(experiment, label, hash_value([version, label]))).info.run_id)
            if _DONE not in run.data.tags:
                trained, scored = (
                    Stage(f"train_{own.kind}", own.name),
                    workspace.folder(f"evaluate_{own.kind}", own.name),
                )
                figures = [*curve_metrics(workspace, trained), *score_metrics(read_json(scored / METRICS))]
                marks = {"variant": own.variant, "mlflow.parentRunId": parent.info.run_id, _DONE: "true"}
                store.log(run, own.recipe.model_dump(), figures, files_in(scored), tags | marks)
        query = urlencode({"runs": json.dumps(ids), "experiments": json.dumps([parent.info.experiment_id])})
        link = f"{store.url}/#/compare-runs?{query.replace('+', '')}" if ids else store.link(parent)
        if _DONE not in parent.data.tags:
            table = (workspace.folder(STUDY, name) / TABLE).read_text("utf-8")
            # Without the server's address, which can change. MLflow cuts a note at 5,000 characters.
            note = f"[Compare the runs]({link.removeprefix(store.url + '/')})\n\n" * bool(ids) + table
            marks = {"mlflow.note.content": note[:5000].rpartition("\n")[0], _DONE: "true"}
            store.log(parent, settings.model_dump(), [], files_in(workspace.folder(STUDY, name)), tags | marks)
        return link
    return None
