"""A real Dask scheduler and two worker processes."""

import os
import shutil
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from commands import stages_run, tubergrade
from distributed import Client, WorkerPlugin
from servers import free_ports, running

import tubergrade as package
from tubergrade.workspace.cluster import ADDRESS
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.workspace import Workspace

STAGES = ["ingest@day1", "matte@day1", "augment", "train_segmenter@small", "train_detector@small"]


def first_to_work_dies(mark):
    """Kill the first worker that starts a task. A kill from outside could come too late for so short a step."""

    class Death(WorkerPlugin):  # a local class travels as code, and the workers cannot import this file
        def transition(self, key, start, finish, **_):
            if finish == "executing":
                with suppress(FileExistsError):
                    mark.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)

    return Death()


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
        workers = [stack.enter_context(running(tmp_path, *worker)) for _ in range(2)]
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, 60)
        assert not stages_run(tubergrade(workspace, "run", "train_segmenter"))

        client.register_plugin(first_to_work_dies(tmp_path / "died"))

        def transitions():
            return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.transition_counter)

        for stage in STAGES:
            before = transitions()
            tubergrade(workspace, "step", stage)
            assert transitions() > before
        assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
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
