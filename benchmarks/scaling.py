"""`tubergrade run augment` on 640x480 photos: ingest, convert, split and augment, with DVC and Dagster."""

from pathlib import Path
from time import perf_counter

from benchmarks.common import Rows, call
from benchmarks.photos import write_batch


def run(scratch: Path) -> Rows:
    rows: Rows = []
    for count in (1_800, 18_000):
        write_batch(photos := scratch / f"photos{count}", count, (640, 480))
        call("tubergrade", "init", workspace := scratch / str(count))
        call("tubergrade", "-C", workspace, "add", photos)
        start = perf_counter()
        memory = call("tubergrade", "-C", workspace, "run", "augment")
        rows.append({"photos": count, "seconds": perf_counter() - start, "peak MB": memory})
    return rows
