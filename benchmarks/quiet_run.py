"""A run with nothing to do, in the demo's workspace."""

from functools import partial
from pathlib import Path

from benchmarks.common import Rows, call, demo, side_by_side


def run(scratch: Path) -> Rows:
    call("tubergrade", "-C", workspace := demo(), "run")
    work = {name: partial(call, *name.split(), folder=workspace) for name in ("dvc status", "tubergrade run")}
    times = side_by_side(work, rounds=7)
    return [
        {"what": name, "seconds": seconds, "cost": seconds / times["dvc status"]} for name, seconds in times.items()
    ]
