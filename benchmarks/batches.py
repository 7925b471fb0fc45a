"""`tubergrade run` through matte and augment, on the same 640x480 photos as one batch and as many."""

import shutil
from pathlib import Path

from benchmarks.common import Rows, call
from benchmarks.photos import write_batch
from benchmarks.scaling import prepare
from tubergrade.workspace import adding
from tubergrade.workspace.workspace import Workspace

_CASES = ((120, 1), (120, 30), (1200, 300))  # photos, and batches


def run(scratch: Path, cases: tuple[tuple[int, int], ...] = _CASES) -> Rows:
    rows: Rows = []
    for photos, batches in cases:
        call("tubergrade", "init", workspace := scratch / f"{batches} batches")
        write_batch(source := scratch / "photos", photos, (640, 480))
        for path in source.iterdir():
            (batch := workspace / "data/raw" / f"day{int(path.stem) % batches}").mkdir(parents=True, exist_ok=True)
            shutil.move(path, batch)
        adding.take_in(Workspace(workspace))
        seconds, memory = prepare(workspace)
        rows.append({"photos": photos, "batches": batches, "seconds": seconds, "peak MB": memory})
    return rows
