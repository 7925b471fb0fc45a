"""Retraining on runners that start empty, with an S3 server, an MLflow server and a git remote."""

import json
import shutil

import pytest
from commands import call, stages_run, summary, tubergrade
from mlflow import MlflowClient
from servers import eventually, free_ports, running

from tubergrade.synthetic.sample import write_sample
from tubergrade.workspace.create import WORKFLOW, create
from tubergrade.workspace.params import edit_params

GIT = ["git", "-c", "user.name=a", "-c", "user.email=a@localhost"]


def program(name):
    return shutil.which(name) or pytest.skip(f"no {name} on PATH")


@pytest.fixture
def s3(tmp_path, monkeypatch):
    for name, value in {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
    options += ["-volume.preStopSeconds=0", "-master.volumeSizeLimitMB=64", "-volume.max=20", "-volume.minFreeSpace=0"]
    options += [f"-{name}={port}" for name, port in ports.items()]
    (folder := tmp_path / "s3").mkdir()
    with running(folder, program("weed"), "server", "-s3", "-dir=.", *options, port=ports["s3.port"]):
        import s3fs

        address = f"http://127.0.0.1:{ports['s3.port']}"
        s3fs.S3FileSystem(endpoint_url=address).mkdir("potatoes")
        yield address


def test_the_workflow_passes_actionlint(tmp_path):
    create(tmp_path, "line")
    assert not call(tmp_path, program("actionlint"), WORKFLOW)


@pytest.mark.slow
def test_a_better_model_is_promoted_and_a_worse_one_is_not(workspace, s3, sample, tmp_path, monkeypatch):
    def push(folder, message):
        call(folder, "dvc", "push")
        call(folder, "git", "add", ".")
        call(folder, *GIT, "commit", "-m", message)
        call(folder, "git", "push", "origin", "HEAD")

    def job(name, *options, status=0):
        call(tmp_path, "git", "clone", origin, runner := tmp_path / name)
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(page := tmp_path / f"{name}.md"))
        printed = tubergrade(runner, "ci", "--push", *options, fails=status)
        assert not call(runner, "git", "status", "--porcelain")
        return runner, printed, page.read_text()

    def registered():
        return client.get_model_version_by_alias("tubergrade", "champion").tags["version"]

    call(tmp_path, "git", "init", "--bare", "--initial-branch=main", origin := tmp_path / "origin")
    call(workspace, "git", "remote", "add", "origin", origin)
    call(workspace, "dvc", "remote", "add", "--default", "store", "s3://potatoes/dvc")
    call(workspace, "dvc", "remote", "modify", "store", "endpointurl", s3)
    push(workspace, "Train")
    first, ledger = call(workspace, "git", "rev-parse", "HEAD").strip(), (workspace / "splits.csv").read_text()
    (port,) = free_ports(1)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"http://127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_S3_ENDPOINT_URL", s3)
    client, server = MlflowClient(uri), ["mlflow", "server", "--port", port, "--workers", 1]
    server += ["--no-serve-artifacts", "--default-artifact-root", "s3://potatoes/mlflow"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_TRACKING_URI": ""}

    with running(tmp_path, *server, port=port, **quiet):
        eventually(client.search_experiments)
        runner, printed, _ = job("unchanged")
        assert not stages_run(printed) and registered() == "1"

    # With MLflow down: a clean batch, trained on from the champion.
    write_sample(tmp_path / "clean", 40, seed=2, size=(320, 240))
    tubergrade(runner, "add", tmp_path / "clean")
    # These small detectors cannot tell the classes apart, so their figures are noise.
    lenient = {"promote.max_recall_drop": 1, "promote.max_drop": 1, "promote.tolerance": 0.5}
    edit_params(runner / "params.yaml", {"train_detector.small.epochs": 8, **lenient})
    push(runner, "Add a clean batch")
    runner, printed, page = job("better", "--from-champion")
    assert "MLflow is behind" in printed and "# Promote version 2" in page and "95% interval" in page
    assert "start_from: 1" in (runner / "params.yaml").read_text()
    assert set(ledger.splitlines()) < set((runner / "splits.csv").read_text().splitlines())
    assert "passed the gate" in (runner / "models/2/model_card.md").read_text()

    with running(tmp_path, *server, port=port, **quiet):
        for command in ("run", "promote"):
            assert not stages_run(tubergrade(runner, command))
        detectors = client.search_runs([client.get_experiment_by_name("tubergrade-detectors").experiment_id])
        assert registered() == "2" and len(detectors) == len(client.search_model_versions()) == 2

        too_little = {"train_segmenter.small.start_from": None, "train_segmenter.small.epochs": 1}
        edit_params(runner / "params.yaml", {"promote.tolerance": 0.01, **too_little})
        push(runner, "Train the segmenter too little")
        runner, printed, page = job("worse", status=3)
        assert "it is worse overall" in page and registered() == "2"
        assert json.loads(call(origin, "git", "show", "main:champion.json"))["champion"] == 2
        assert "was rejected" in tubergrade(runner, "status") and not stages_run(tubergrade(runner, "ci"))
        assert "unknown here" in tubergrade(workspace, "run") and registered() == "2"
        tubergrade(runner, "promote", "--version", "1")
        assert registered() == "1"

    call(runner, "git", "checkout", "--force", first)
    call(runner, "dvc", "pull")
    tubergrade(runner, "grade", sample, "--out", tmp_path / "graded")
    assert summary(tmp_path / "graded")["model"]["version"] == 1
    assert [path.name for path in (runner / "data/raw").glob("*.dvc")] == ["day1.dvc"]
