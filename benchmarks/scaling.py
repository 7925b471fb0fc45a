"""`tubergrade run` through matte and augment on 640x480 photos, with DVC and Dagster; then again with 20 more."""

import os
import shutil
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.common import Rows, call
from benchmarks.photos import write_batch

_MORE = 20


def run(scratch: Path, counts: tuple[int, ...] = (1_800, 18_000), rounds: int = 3) -> Rows:
    rows: Rows = []
    # The smallest shows what starting the programs costs.
    for count in (20, *counts):
        write_batch(photos := scratch / "photos", count + 2 * rounds * _MORE, (640, 480))
        for path in photos.iterdir():
            if int(path.stem) >= count:
                (later := scratch / f"later{(int(path.stem) - count) // _MORE}").mkdir(exist_ok=True)
                path.rename(later / path.name)
        call("tubergrade", "init", workspace := scratch / "workspace")
        call("tubergrade", "-C", workspace, "add", photos)
        (first, memory), times = prepare(workspace), []
        for number in range(2 * rounds):
            if number < rounds:
                shutil.copytree(scratch / f"later{number}", workspace / "data/raw/photos", dirs_exist_ok=True)
            else:
                call("tubergrade", "-C", workspace, "add", scratch / f"later{number}")
            times.append(prepare(workspace)[0])
        later_times = {"20 more in the batch": median(times[:rounds]), "20 more as a batch": median(times[rounds:])}
        rows.append({"photos": count, "seconds": first, "peak MB": memory, **later_times})
        for folder in scratch.iterdir():
            shutil.rmtree(folder)
    return rows


def prepare(workspace: Path) -> tuple[float, int]:
    os.sync()
    start = perf_counter()
    memory = max(call("tubergrade", "-C", workspace, "run", step) for step in ("matte", "augment"))
    return perf_counter() - start, memory
