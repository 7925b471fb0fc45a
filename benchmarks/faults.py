"""Faults in a small workspace. After each, the next run must end well, with an undisturbed run's outputs."""

import os
import random
import shutil
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import psutil

from benchmarks.common import Rows, call
from tubergrade import Grader
from tubergrade.assets import STEPS
from tubergrade.core.files import hash_file
from tubergrade.pipelines.jobs import EVERYTHING
from tubergrade.pipelines.launch import instance_of
from tubergrade.synthetic.sample import write_sample
from tubergrade.workspace.champion import History, champion_folder
from tubergrade.workspace.params import PARAMS, edit_params
from tubergrade.workspace.processes import stop, tools_environment
from tubergrade.workspace.workspace import Workspace

_SMALL = {"backbone": "mobilenetv4_conv_small_050", "pretrained": False, "image_size": 64, "epochs": 6, "batch_size": 8}
_PARAMS = {
    "train_detector": {"small": {"model": "timm-yolo", "min_tuber_size": 0, **_SMALL}},
    "train_segmenter": {"small": {"model": "timm-unet", **_SMALL}},
    "export_detector.int8": False,
}
_TIMED = ("evaluate_detector", "evaluate_segmenter", "compare")  # their outputs hold measured times
_DISK = 400 << 20
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]  # the second run, and the killed one


def run(scratch: Path) -> Rows:
    for number in (1, 2):
        write_sample(scratch / f"day{number}", 12, number, (160, 120))
    calm, shaken = (new_workspace(scratch / name) for name in ("calm", "shaken"))
    rng, results = random.Random(0), []
    # The second batch finds a champion, caches and an MLflow store.
    for batch in ("day1", "day2"):
        for workspace in (calm, shaken):
            call("tubergrade", "-C", workspace.root, "add", scratch / batch)
        for step in [declared.name for declared in STEPS if declared.each != "study"]:
            start = time.monotonic()
            call("tubergrade", "-C", calm.root, "run", step)
            seconds = time.monotonic() - start
            for share in (1, 0.5) if step.startswith("train_") else (1,):
                struck, calm_after = kill(shaken, step, rng.uniform(0.15, 0.8) * share * seconds, rng)
                results.append(("SIGKILL", struck, calm_after))
            if not recovers(shaken, calm, step):
                results[-1] = ("SIGKILL", struck, False)
        for name, fault in _FAULTS.items() if batch == "day1" else ():
            results += [(name, *outcome) for outcome in fault(shaken, calm)]
    rows = {name: {"fault": name, "tries": 0, "struck": 0, "recovered": 0} for name, *_ in results}
    for name, struck, recovered in results:
        for key, count in (("tries", 1), ("struck", struck), ("recovered", struck and recovered)):
            rows[name][key] += count
    return list(rows.values())


def new_workspace(root: Path) -> Workspace:
    call("tubergrade", "init", root)
    edit_params(root / PARAMS, _PARAMS)
    return Workspace(root)


def launch(workspace: Workspace, *arguments: str) -> subprocess.Popen:
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = ["tubergrade", "run", *arguments]
    return subprocess.Popen(command, cwd=workspace.root, env=tools_environment(), start_new_session=True, **streams)


def kill(workspace: Workspace, step: str, delay: float, rng: random.Random) -> tuple[bool, bool]:
    """All its processes, or any one. Whether it was still running, and whether all was well afterwards."""
    process = launch(workspace, step)
    time.sleep(delay)
    if struck := process.poll() is None:
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            family = [member for member in family if "watch_orphans" not in " ".join(member.cmdline())]
            os.killpg(process.pid, signal.SIGKILL) if rng.random() < 0.5 else rng.choice(family).kill()
    process.communicate()
    return struck, is_calm(workspace)


def is_calm(workspace: Workspace) -> bool:
    """No process is left in the workspace, and the champion loads."""
    if History.read(workspace).champion:
        Grader.load(champion_folder(workspace))
    left = [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(workspace.root)]
    return not psutil.wait_procs(left, 5)[1]


def recovers(workspace: Workspace, calm: Workspace, step: str = "promote") -> bool:
    process = launch(workspace, step)
    printed = process.communicate()[0]
    if not process.returncode and outputs(workspace) == outputs(calm) and is_calm(workspace):
        return True
    print(f"Not recovered at {step}:\n{printed}", set(outputs(workspace).items()) ^ set(outputs(calm).items()))
    return False


def outputs(workspace: Workspace) -> dict[str, object]:
    """Each file's own hash, not its manifest's word for it."""
    folders = [workspace.folder(step.name) for step in STEPS if step.name not in _TIMED]
    files = {
        str(p.relative_to(workspace.root)): hash_file(p)
        for directory in folders
        for p in directory.rglob("*")
        if p.is_file()
    }
    return files | {"splits": (ledger := workspace.root / "splits.csv").exists() and hash_file(ledger)}


def in_training(workspace: Workspace, act: Callable[[subprocess.Popen], object]) -> tuple[int, str]:
    """Do something in the midst of a new training. Returns its exit status and what it printed."""
    process = launch(workspace, f"--set=train_segmenter.small.seed={random.randrange(1, 2**31)}")
    next(line for line in process.stdout if line.startswith("  epoch 1/"))
    act(process)
    printed = process.communicate()[0]
    edit_params(workspace.root / PARAMS, _PARAMS)
    return process.returncode, printed


def interrupt(workspace: Workspace, calm: Workspace) -> Iterator[tuple[bool, bool]]:
    status, printed = in_training(workspace, lambda process: os.killpg(process.pid, signal.SIGINT))
    yield status == 130, "Traceback" not in printed and is_calm(workspace) and recovers(workspace, calm)


def edit_meanwhile(workspace: Workspace, calm: Workspace) -> Iterator[tuple[bool, bool]]:
    _, printed = in_training(workspace, lambda _: edit_params(workspace.root / PARAMS, _PARAMS))
    yield "changed while it ran" in printed, recovers(workspace, calm)


def two_at_once(workspace: Workspace, calm: Workspace) -> Iterator[tuple[bool, bool]]:
    shutil.rmtree(workspace.folder("augment"))
    processes = [launch(workspace) for _ in range(2)]
    printed = "".join(process.communicate()[0] for process in processes)
    yield "Waiting for another run" in printed, not any(p.returncode for p in processes) and recovers(workspace, calm)


def by_hand(workspace: Workspace, calm: Workspace) -> Iterator[tuple[bool, bool]]:
    shutil.rmtree(workspace.folder("split"))
    next(workspace.folder("augment").rglob("*.zip")).write_bytes(b"edited")
    yield True, recovers(workspace, calm)
    (workspace.folder("train_detector", "small") / "manifest.json").write_text("{")
    (champion_folder(workspace) / "segmenter.onnx").unlink()
    yield True, recovers(workspace, calm)


def dagster_killed(workspace: Workspace, calm: Workspace) -> Iterator[tuple[bool, bool]]:
    """Kill Dagster with all its processes during a training that its daemon started. Then ask it for that again."""
    for seed, delay in enumerate((0, 5), 1):
        edit_params(workspace.root / PARAMS, {"train_segmenter.small.seed": seed})
        training = workspace.scratch / "staging" / "train_segmenter@small"
        shutil.rmtree(training, ignore_errors=True)  # an earlier kill leaves one
        run_id = queue(workspace)
        with daemon(workspace) as server:
            struck = wait_until(training.exists)
            time.sleep(delay)
            for member in [*psutil.Process(server.pid).children(recursive=True), psutil.Process(server.pid)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        with daemon(workspace), instance_of(workspace) as instance:
            runs = dg.RunsFilter(run_ids=[run_id, queue(workspace)], statuses=_ENDED)
            wait_until(lambda instance=instance, runs=runs: instance.get_runs_count(runs) == 2)
            went_on = [run.status for run in instance.get_runs(runs)] == _ENDED
        edit_params(workspace.root / PARAMS, _PARAMS)
        yield struck, went_on and recovers(workspace, calm)


@contextmanager
def daemon(workspace: Workspace) -> Iterator[subprocess.Popen]:
    command = ["dagster-daemon", "run", "--workspace", "workspace.yaml"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=workspace.root, env=tools_environment(), **quiet) as server:
        try:
            yield server
        finally:
            stop(server)


def queue(workspace: Workspace) -> str:
    """Put a run in Dagster's queue, and give its id."""
    run_id = str(uuid.uuid4())
    options = ["--workspace", "workspace.yaml", "--job", EVERYTHING, "--run-id", run_id]
    call("dagster", "job", "launch", *options, folder=workspace.root)
    return run_id


def wait_until(condition: Callable[[], object], seconds: float = 600) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
    return bool(condition())


def full_disk(workspace: Workspace, calm: Workspace) -> Iterator[tuple[bool, bool]]:
    """On a small disk in memory, which only root may mount."""
    (disk := workspace.root.with_name("disk")).mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_DISK}", "tmpfs", disk]).returncode:
        return
    try:
        moved = Workspace(Path(shutil.copytree(workspace.root, disk / "workspace")))
        for seed, room in enumerate((0, 300 << 10, 2 << 20), 1):
            edit_params(moved.root / PARAMS, {"augment.seed": seed})
            with (disk / "ballast").open("wb") as ballast:
                os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room)
            printed = (process := launch(moved)).communicate()[0]
            (disk / "ballast").unlink()
            edit_params(moved.root / PARAMS, {"augment.seed": 0})
            clear = "Traceback" not in printed or print(printed)
            yield process.returncode != 0, bool(clear) and is_calm(moved) and recovers(moved, calm)
    finally:
        subprocess.run(["umount", disk], check=True)


_FAULTS = {
    "Ctrl-C": interrupt,
    "params edited during a step": edit_meanwhile,
    "two runs at once": two_at_once,
    "outputs deleted or edited": by_hand,
    "SIGKILL of Dagster": dagster_killed,
    "a full disk": full_disk,
}
