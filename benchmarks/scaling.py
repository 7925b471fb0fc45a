"""`tubergrade run` through matte and augment on 640x480 photos, with DVC and Dagster; then again with 20 more."""

import shutil
from pathlib import Path
from time import perf_counter

from benchmarks.common import Rows, call
from benchmarks.photos import write_batch


def run(scratch: Path, counts: tuple[int, ...] = (1_800, 18_000)) -> Rows:
    rows: Rows = []
    # The smallest shows what starting the programs costs.
    for count in (20, *counts):
        write_batch(photos := scratch / "photos", count + 20, (640, 480))
        (later := scratch / "later").mkdir()
        for path in photos.iterdir():
            if int(path.stem) >= count:
                path.rename(later / path.name)
        call("tubergrade", "init", workspace := scratch / "workspace")
        call("tubergrade", "-C", workspace, "add", photos)
        first, memory = prepare(workspace)
        shutil.copytree(later, workspace / "data/raw/photos", dirs_exist_ok=True)
        rows.append({"photos": count, "seconds": first, "peak MB": memory, "20 more, seconds": prepare(workspace)[0]})
        for folder in (photos, later, workspace):
            shutil.rmtree(folder)
    return rows


def prepare(workspace: Path) -> tuple[float, int]:
    start = perf_counter()
    memory = max(call("tubergrade", "-C", workspace, "run", step) for step in ("matte", "augment"))
    return perf_counter() - start, memory
