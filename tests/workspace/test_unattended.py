"""New data, the caches, and what a killed run leaves."""

import json
import os
import shutil
import signal
import subprocess
from dataclasses import replace

import dagster as dg
import psutil
import pytest
from builders import BOX, photo, voc, write
from commands import call, run_here, stages_run, tubergrade
from servers import eventually

from tubergrade.core.samples import Sample, Tuber
from tubergrade.datasets import augment, ingest
from tubergrade.datasets.drift import drifts
from tubergrade.datasets.findings import BatchFacts
from tubergrade.matting import samples as matte
from tubergrade.pipelines import sensors
from tubergrade.pipelines.build import build_definitions
from tubergrade.pipelines.launch import instance_of
from tubergrade.synthetic.sample import write_sample
from tubergrade.training import checkpoints
from tubergrade.workspace.create import create
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.processes import tools_environment
from tubergrade.workspace.workspace import Workspace


def test_the_sensor_waits_for_a_batch_to_settle_then_prepares_it_then_trains(workspace, sample, monkeypatch):
    own = Workspace(workspace)
    definitions = build_definitions(Pipeline.synced(own))
    assert definitions.resolve_schedule_def("nightly").default_status is dg.DefaultScheduleStatus.STOPPED
    with instance_of(own) as instance:
        context = dg.build_sensor_context(instance_ref=instance.get_ref(), definitions=definitions)

        def tick():
            requests = definitions.resolve_sensor_def("new_data").evaluate_tick(context).run_requests
            return [(request.job_name, request.partition_key) for request in requests]

        shutil.copytree(sample / "images", workspace / "data/raw/day2/images")
        assert tick() == tick() == []
        monkeypatch.setattr(sensors, "SETTLE_SECONDS", 0)
        shutil.copytree(sample, workspace / "data/raw/day2", dirs_exist_ok=True)
        assert [tick(), tick()] == [[], [("prepare_batch", "day2")]]
        job = definitions.resolve_job_def("prepare_batch")
        assert job.execute_in_process(instance=instance, partition_key="day2").success
        next((workspace / "data/raw/day2/images").iterdir()).touch()
        assert [tick() for _ in range(4)] == [[], [], [("train", None)], []]
    assert own.summary("convert", "day2")["photos"] == 40 and (workspace / "data/raw/day2.dvc").exists()


def test_the_sensor_trains_on_no_failed_batch_and_tries_it_again_once_it_is_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(sensors, "SETTLE_SECONDS", 0)
    opened = create(tmp_path, "quick")
    edit_params(tmp_path / "params.yaml", {"convert.classes": ["health"]})
    write(tmp_path / "data/raw/day1", {"a.jpg": photo(), "a.xml": voc(("Healthy", BOX))})
    (tmp_path / "data/raw/day 4").mkdir()
    definitions = build_definitions(Pipeline.synced(opened))
    with instance_of(opened) as instance:
        context = dg.build_sensor_context(instance_ref=instance.get_ref(), definitions=definitions)

        def ticks():
            """What was started, with whether it ended well, and the last reason to start nothing."""
            started = []
            for _ in range(5):
                result = definitions.resolve_sensor_def("new_data").evaluate_tick(context)
                for request in result.run_requests:
                    options = {"instance": instance, "partition_key": request.partition_key, "raise_on_error": False}
                    job = definitions.resolve_job_def(request.job_name)
                    started.append("train" if job.name == "train" else job.execute_in_process(**options).success)
            return started, result.skip_message

        started, reason = ticks()
        assert started and not any(started) and reason.endswith("mended: day1")
        edit_params(tmp_path / "params.yaml", {"convert.aliases.healthy": "health"})
        started, reason = ticks()
        assert started == [True, "train"] and "data/raw/day 4 is left out" in reason


def test_a_long_epoch_gives_signs_of_life(tmp_path, monkeypatch, capsys):
    progress = checkpoints.Progress(tmp_path / "none.pt", 3, {})
    progress.end_step(50)
    monkeypatch.setattr(checkpoints, "_LONGEST_SILENCE", 0)
    progress.end_step(50)
    assert capsys.readouterr().err == "    step 2/50 of epoch 1\n"


@pytest.mark.slow
def test_only_new_photos_are_worked_on_and_the_outputs_are_the_same(tmp_path, monkeypatch):
    write_sample(tmp_path / "b", 12, size=(160, 120))
    shutil.rmtree(tmp_path / "b" / "masks")
    last = [path.rename(tmp_path / path.name) for path in (tmp_path / "b").rglob("*-011.*")]
    tubergrade(tmp_path, "init", "w")
    tubergrade(tmp_path / "w", "add", tmp_path / "b")
    workspace, read = Workspace(tmp_path / "w"), []
    stages = ["ingest@b", "convert@b", "matte@b", "split", "augment"]
    for module, name in ((ingest, "decode"), (matte, "read_rgb"), (augment, "plain_suffix")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda path, real=real: read.append(path.name) or real(path))

    def prepare():
        read.clear()
        return [run_here(workspace, stage) and workspace.version(*stage.split("@")) for stage in stages]

    prepare()
    for path in last:
        path.rename(workspace.folder("raw", "b") / ("images" if path.suffix == ".jpg" else "labels") / path.name)
    versions = prepare()
    assert set(read) == {"synthetic-0-011.jpg"}
    (edited,) = workspace.folder("augment", "val").glob("*.zip")
    edited.write_bytes(b"edited in place")
    assert prepare() == versions and edited.read_bytes() != b"edited in place"
    assert len(read) == workspace.summary("split")["val"]
    shutil.rmtree(workspace.scratch / "cache")
    assert prepare() == versions and len(read) > 24


def test_a_batch_that_is_unlike_the_training_photos_is_named():
    def batch(name, brightness=100, label=None):
        files = [
            replace(ingest.File(f"{n}", "photo"), pixels="p", brightness=brightness + n, sharpness=9) for n in range(40)
        ]
        samples = [
            Sample(name, f"{n}", None, "p", (9, 9), (Tuber((0, 0, 1, 1), label or "ab"[n % 2]),)) for n in range(40)
        ]
        return BatchFacts(name, files, samples, [], {})

    batches = [batch("usual"), batch("alike", 105), batch("dark", 30), batch("rotten", label="rot")]
    dark, rotten = drifts(batches, {f"usual/{n}" for n in range(40)})
    assert dark.startswith("dark has a brightness of 49.5") and rotten.startswith("rotten is 100% rot")


@pytest.mark.slow
@pytest.mark.parametrize("step", ["train_detector", "train_segmenter"])
def test_a_killed_training_leaves_no_process_and_goes_on_to_the_same_weights(workspace, step):
    before = Workspace(workspace).version(step, "small")
    for name in (f"data/{step}", ".dvc/cache/runs"):
        shutil.rmtree(workspace / name)
    lock = (workspace / "dvc.lock").read_text()
    (workspace / "dvc.lock").write_text(lock.replace(f"step {step}@small", "another command"))
    with subprocess.Popen(["tubergrade", "run", step], cwd=workspace, env=tools_environment(), stderr=-1) as run:
        next(line for line in run.stderr if line.startswith((b"  epoch 25/30", b"  epoch 4/8")))
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        eventually(lambda: not any(own.is_running() and own.status() != "zombie" for own in family), 20)
    # As a kill in the midst of DVC's writing leaves them.
    (workspace / "dvc.lock").write_text(lock[: lock.index("md5:", 900) + 2])
    (workspace / ".dvc/tmp/rwlock").write_text('{"write": {"da')
    printed = tubergrade(workspace, "run", step)
    assert "going on after epoch" in printed and stages_run(printed) == {f"{step}@small"}
    assert Workspace(workspace).version(step, "small") == before


@pytest.mark.slow
def test_ctrl_c_ends_a_run_and_its_stage_without_a_traceback(workspace):
    command = ["tubergrade", "run", "--set=train_segmenter.small.epochs=99"]
    with subprocess.Popen(command, cwd=workspace, env=tools_environment(), stderr=-1, start_new_session=True) as run:
        next(line for line in run.stderr if line.startswith(b"  epoch 1/"))
        family = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(30) == 130 and b"Traceback" not in run.stderr.read()
    assert not any(own.is_running() and own.status() != "zombie" for own in family)


@pytest.mark.slow
def test_a_loss_that_is_no_number_fails_clearly_and_promotes_nothing(workspace):
    champion = (workspace / "champion.json").read_bytes()
    assert "lower this variant's `lr`" in tubergrade(
        workspace, "run", "--set=train_segmenter.small.lr=1e30", fails=True
    )
    assert (workspace / "champion.json").read_bytes() == champion


@pytest.mark.slow
def test_an_edited_champion_comes_back_and_one_from_before_the_gate_is_held_to_the_budget(workspace):
    (workspace / "models/1/detector.onnx").write_bytes(b"edited")
    assert not stages_run(tubergrade(workspace, "run")) and "up to date" in call(workspace, "dvc", "status")

    entry = {"candidate": "another", "detector": "small", "segmenter": "small", "dataset": "older"}
    (workspace / "champion.json").write_text(json.dumps({"champion": 1, "versions": {"1": entry}}))
    edit_params(workspace / "params.yaml", {"promote.max_ms": 0.001})
    printed = tubergrade(workspace, "promote", fails=3)
    assert "limit 0.001 (promote.max_ms)" in printed and "+0.000 to +0.000" in printed and "worse" not in printed
    assert "uses version 2" in tubergrade(workspace, "run", "--set=promote.max_ms=null")
