"""A run with nothing to do, in the demo's workspace or the one that TUBERGRADE_WORKSPACE names."""

import os
from functools import partial
from pathlib import Path

from benchmarks.common import Rows, call, side_by_side


def run(scratch: Path) -> Rows:
    workspace = Path(os.environ.get("TUBERGRADE_WORKSPACE", "demo"))
    call("tubergrade", *(["-C", workspace, "run"] if workspace.exists() else ["demo", workspace]))
    work = {name: partial(call, *name.split(), folder=workspace) for name in ("dvc status", "tubergrade run")}
    times = side_by_side(work, rounds=7)
    return [{"what": name, "seconds": own, "cost": own / times["dvc status"]} for name, own in times.items()]
