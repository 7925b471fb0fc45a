"""A real Dask scheduler and two worker processes."""

import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from commands import stages_run, tubergrade
from distributed import Client
from servers import eventually, free_ports, running

import tubergrade as package
from tubergrade.workspace.cluster import ADDRESS
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.processes import tools_environment
from tubergrade.workspace.workspace import Workspace

STAGES = ["ingest@day1", "matte@day1", "augment", "train_segmenter@small", "train_detector@small"]


@pytest.mark.slow
def test_a_cluster_gives_the_local_outputs_and_refuses_other_code(workspace, tmp_path, monkeypatch):
    (port,) = free_ports(1)
    address, own = f"tcp://127.0.0.1:{port}", Workspace(workspace)
    unseen = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", address, "--nthreads", 1, "--no-nanny", "--memory-limit", 0, *unseen]
    edit_params(workspace / "params.yaml", {"train_detector.small.epochs": 3})
    local = [own.version(*stage.split("@")) for stage in STAGES]
    shutil.rmtree(own.scratch / "cache")
    monkeypatch.setenv(ADDRESS, address)
    with ExitStack() as stack:
        stack.enter_context(running(tmp_path, "dask", "scheduler", "--port", port, *unseen, port=port))
        workers = [stack.enter_context(running(tmp_path, *worker, "--name", number)) for number in range(2)]
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, 60)
        assert not stages_run(tubergrade(workspace, "run", "train_segmenter"))

        def busy():
            return client.run_on_scheduler(
                lambda dask_scheduler: [w.name for w in dask_scheduler.workers.values() if w.processing]
            )

        def transitions():
            return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.transition_counter)

        for stage in STAGES:
            before = transitions()
            with subprocess.Popen(["tubergrade", "step", stage], cwd=workspace, env=tools_environment()) as step:
                if stage == "augment":
                    workers[int(eventually(busy)[0])].kill()
            assert not step.returncode and transitions() > before
        # Ultralytics draws from Python's random numbers, as does the worker, so the detector's weights differ.
        assert [own.version(*stage.split("@")) for stage in STAGES[:-1]] == local[:-1]
        assert (
            own.summary("train_detector", "small")["last_loss"] < own.summary("train_detector", "small")["first_loss"]
        )

        other = Path(shutil.copytree(Path(package.__file__).parent, tmp_path / "other" / "tubergrade"))
        (other / "core" / "names.py").write_text((other / "core" / "names.py").read_text() + "# changed\n")
        stack.enter_context(running(tmp_path, *worker, PYTHONPATH=str(other.parent)))
        client.wait_for_workers(2, 60)
        assert "it runs other code" in tubergrade(workspace, "run", "augment", "--set=augment.seed=1", fails=True)
