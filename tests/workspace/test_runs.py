"""Real DVC, Dagster and MLflow, on a copy of a trained workspace."""

import json
import shutil
import sys
from pathlib import Path

import dagster as dg
import pytest
from commands import call, stages_run, tubergrade

from tubergrade.pipelines.build import build_definitions
from tubergrade.pipelines.launch import instance_of
from tubergrade.pipelines.versions import Versions
from tubergrade.workspace.durations import span_of
from tubergrade.workspace.mlflow.store import Store
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace

MATERIALIZE = ["dagster", "asset", "materialize", "-m", "tubergrade.pipelines.definitions", "--select"]
UP_TO_DATE = "Everything is up to date.\n"


def runs(root, experiment="tubergrade-detectors"):
    client = Store(root).client
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def stale(root):
    return {line.split()[0] for line in tubergrade(root, "status").splitlines() if "stale:" in line}


def behind(root):
    workspace = Workspace(root)
    with instance_of(workspace) as instance:
        return set(map(str, Versions(Pipeline.synced(workspace)).behind(instance)))


def test_after_a_run_nothing_is_stale_anywhere(trained):
    script = "import sys; from tubergrade.cli.main import main; main(['run']); assert 'dagster' not in sys.modules"
    assert call(trained, sys.executable, "-c", script) == UP_TO_DATE
    assert "up to date" in call(trained, "dvc", "status")
    assert not stale(trained) and not behind(trained)


@pytest.mark.parametrize(("kind", "figure"), [("detector", "mAP50"), ("segmenter", "defect_IoU")])
def test_mlflow_shows_a_variants_figures_and_its_training_time_after_a_move(workspace, kind, figure):
    (run,), client = runs(workspace, f"tubergrade-{kind}s"), Store(workspace).client
    scores = json.loads((workspace / f"data/evaluate_{kind}/small/metrics.json").read_text())
    assert run.data.metrics[f"test_{figure}"] == scores["test"][figure]
    start, end = span_of(Workspace(workspace), f"train_{kind}", "small")
    assert run.info.end_time - run.info.start_time == pytest.approx(1000 * (end - start), abs=2)
    assert run.info.run_id in client.get_model_version_by_alias("tubergrade", "champion").description
    losses = [point.value for point in client.get_metric_history(run.info.run_id, "train_loss")]
    assert len(losses) == int(run.data.params["epochs"]) and losses[-1] < losses[0]
    assert run.data.tags["mlflow.source.git.commit"] == call(workspace, "git", "rev-parse", "HEAD").strip()
    assert run.data.tags["test_set"] == Workspace(workspace).summary("split")["test_set"]
    artifacts = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert artifacts >= {"weights.safetensors", f"{kind}.onnx", "worst_mistakes.jpg", "curve.png"}
    assert run.info.artifact_uri.startswith(workspace.as_uri())


def test_a_trainings_epochs_are_among_its_runs_events(trained):
    with instance_of(Workspace(trained)) as instance:
        (run,) = instance.get_runs(dg.RunsFilter(job_name="train"))
        events = [event for event in instance.all_logs(run.run_id) if event.step_key == "train_segmenter_small"]
    epochs = [event.user_message.split()[1] for event in events if event.user_message.startswith("epoch ")]
    assert epochs == [f"{number}/8" for number in range(1, 9)]


def test_dvc_shows_a_dozen_headline_figures(trained):
    shown = json.loads(call(trained, "dvc", "metrics", "show", "--json"))[""]["data"]
    (figures,) = (file["data"] for file in shown.values())
    assert len(figures["val"]) == len(figures["test"]) == 6
    assert figures["val"]["sound_fail"] == Workspace(trained).summary("compare")["val_sound_fail"]


@pytest.mark.slow
@pytest.mark.parametrize("where", [(), ("--temp",)])
def test_a_dvc_experiment_is_a_run_in_mlflow_under_its_name(workspace, where, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "a")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "a@localhost")
    call(workspace, "git", "add", ".")
    call(workspace, "git", "commit", "-m", "Train")
    change = ["--set-param", "train_segmenter.small.epochs=1"]
    call(workspace, "dvc", "exp", "run", *where, "--name", "brief", *change, "train_segmenter@small")
    (run,) = (run for run in runs(workspace, "tubergrade-segmenters") if run.info.run_name.startswith("brief"))
    assert (run.data.tags["dvc_experiment"], run.data.params["epochs"]) == ("brief", "1")


@pytest.mark.slow
def test_changing_one_detector_reruns_it_and_what_follows(workspace):
    network = "model: timm-yolo, backbone: mobilenetv4_conv_small_050, pretrained: false"
    second = f"{{{network}, image_size: 64, min_tuber_size: 0, epochs: 1, lr: 0.002}}"
    follows = {"train_detector@paper", "export_detector@paper", "evaluate_detector@paper", "compare"}
    assert stages_run(tubergrade(workspace, "run", f"--set=train_detector.paper={second}")) == follows

    edit_params(workspace / "params.yaml", {"train_detector.paper.lr": 0.001, "grade.reject_above": 0.2})
    assert stale(workspace) == follows | {"promote"}
    assert behind(workspace) == {"train_detector@paper", "compare"}
    assert stages_run(call(workspace, "dvc", "repro")) == follows
    assert not stages_run(call(workspace, *MATERIALIZE, "train_detector_paper*")) & follows
    assert not stale(workspace) and not behind(workspace)
    assert sorted(run.data.params["lr"] for run in runs(workspace)) == ["0.001", "0.002", "0.004"]
    # The briefly trained one is worse on validation.
    assert "version 1: detector small" in tubergrade(workspace, "status")

    assert stages_run(tubergrade(workspace, "run", "--set=train_detector.small=null")) == {"compare"}
    assert "rejected: it is worse overall" in tubergrade(workspace, "status")
    assert tubergrade(workspace, "run") == UP_TO_DATE
    assert "version 2: detector paper" in tubergrade(workspace, "promote", "--force")
    assert "version 1" in tubergrade(workspace, "promote", "--version", "1")
    assert tubergrade(workspace, "run") == UP_TO_DATE


@pytest.mark.slow
def test_one_job_brings_a_batchs_stage_and_the_gate_up_to_date(workspace):
    edit_params(workspace / "params.yaml", {"matte.tuber_side": 200, "promote.max_drop": 0.2})
    assert {"matte@day1", "promote"} <= stale(workspace)
    definitions = build_definitions(Pipeline.synced(Workspace(workspace)))
    with instance_of(Workspace(workspace)) as instance:
        assert definitions.resolve_job_def("bring_all_up_to_date").execute_in_process(instance=instance).success
    assert not stale(workspace)


@pytest.mark.slow
def test_a_fresh_clone_grades_and_trains_nothing(workspace, tmp_path, sample):
    call(workspace, "dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    call(workspace, "dvc", "push")
    call(workspace, "git", "add", ".")
    call(workspace, "git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-m", "Train")
    tracked = call(workspace, "git", "ls-files").splitlines()
    assert not {".jpg", ".onnx", ".db"} & {Path(name).suffix for name in tracked}
    assert not any(str(tmp_path.parent) in (workspace / name).read_text() for name in tracked if name != ".dvc/config")

    call(tmp_path, "git", "clone", workspace, clone := tmp_path / "clone")
    assert "dvc pull" in tubergrade(clone, "run", fails=True)
    call(clone, "dvc", "pull")
    (clone / ".env").unlink()
    assert "split" not in stages_run(call(clone, *MATERIALIZE, "split"))
    assert tubergrade(clone, "run") == UP_TO_DATE
    assert "in 40 photos" in tubergrade(clone, "grade", sample, "--out", tmp_path / "graded")
    assert "index.html" in call(clone, "dvc", "plots", "show")
    assert not call(clone, "git", "status", "--porcelain")


@pytest.mark.slow
def test_a_deleted_output_comes_back_and_a_rerun_gives_the_same_bytes(workspace):
    manifest = (workspace / "data/augment/manifest.json").read_bytes()
    for step in ("augment", "train_detector"):
        shutil.rmtree(workspace / "data" / step)
    assert stages_run(tubergrade(workspace, "run")) == {"augment"}
    assert (workspace / "data/train_detector/small/weights.safetensors").exists()
    assert stages_run(call(workspace, "dvc", "repro", "--force", "--single-item", "augment")) == {"augment"}
    assert (workspace / "data/augment/manifest.json").read_bytes() == manifest


@pytest.mark.slow
def test_boxes_alone_give_outlines_and_no_ratio(workspace, sample, tmp_path):
    shutil.rmtree(workspace / "data/raw/day1/masks")
    tubergrade(workspace, "run", "--set=train_detector.small.epochs=1", "--set=train_segmenter.small.epochs=2")
    assert Workspace(workspace).summary("matte", "day1")["matted"] > 100
    assert Workspace(workspace).summary("evaluate_segmenter", "small")["test_outline_IoU"] > 0.8
    tubergrade(workspace, "promote", "--force")
    tubergrade(workspace, "grade", sample / "images/synthetic-0-000.jpg", "--out", tmp_path, "--confidence", "0.001")
    row = (tmp_path / "tubers.csv").read_text().splitlines()[1]
    assert row.split(",")[9:11] == ["", ""] and "trained without defect masks" in row
