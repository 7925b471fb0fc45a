"""Timing, inputs and workspaces for the benchmarks."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from tubergrade.core.images import Array
from tubergrade.synthetic.scene import render_scene
from tubergrade.workspace.processes import tools_environment

Rows = list[dict[str, object]]
CAMERA = (1384, 1032)


def side_by_side(work: Mapping[str, Callable[[], object]], rounds: int, repeats: int = 1) -> dict[str, float]:
    """Median seconds. The contestants take turns, so that a drifting machine treats them alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(rounds):
        for name, contestant in work.items():
            for _ in range(repeats):
                start = perf_counter()
                contestant()
                times[name].append(perf_counter() - start)
    return {name: median(seconds) for name, seconds in times.items()}


def call(*command: object, folder: Path | None = None) -> int:
    """Run a program, and return the peak memory of its largest process, in MB."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(list(map(str, command)), cwd=folder, env=tools_environment(), **output)
    printed = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(printed)
    return usage.ru_maxrss // 1024


def named(variable: str, what: str) -> Path:
    if variable not in os.environ:
        sys.exit(f"set {variable} to {what}")
    return Path(os.environ[variable]).resolve()


def demo() -> Path:
    """The demo's workspace, or the one that TUBERGRADE_DEMO names. It is trained if it is not there."""
    workspace = Path(os.environ.get("TUBERGRADE_DEMO", "demo")).resolve()
    if not (workspace / "champion.json").exists():
        call("tubergrade", "demo", workspace)
    return workspace


def demo_model(scratch: Path) -> Path:
    call("tubergrade", "-C", demo(), "export", "model", scratch / "model")
    return scratch / "model"


def model(scratch: Path) -> Path:
    """The model that TUBERGRADE_MODEL names, or else the demo's."""
    return named("TUBERGRADE_MODEL", "an exported model") if "TUBERGRADE_MODEL" in os.environ else demo_model(scratch)


def frame(tubers: int, seed: int = 0) -> Array:
    """A synthetic frame of the first paper's camera."""
    return render_scene(np.random.default_rng([99, seed]), CAMERA, tubers).rgb
