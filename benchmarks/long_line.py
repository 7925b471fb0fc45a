"""`tubergrade grade` on 2,000 and 20,000 frames of the synthetic belt at 640x480, with the demo's model."""

import json
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

from benchmarks.common import Rows, call, demo_model
from tubergrade.grading.video.source import Recorder
from tubergrade.synthetic.belt import Conveyor


def run(scratch: Path) -> Rows:
    frames, folder, rows = list(Conveyor(12).frames()), demo_model(scratch), []
    for count in (2_000, 20_000):
        with closing(Recorder(video := scratch / "belt.mp4", 30)) as recorder:
            for rgb in islice(cycle(frames), count):
                recorder.add(rgb)
        start = perf_counter()
        memory = call("tubergrade", "grade", video, "--out", scratch / "out", "--model", folder)
        rate, lot = count / (perf_counter() - start), json.loads((scratch / "out" / "lot.json").read_text())
        rows.append({"frames": count, "tubers": lot["tubers"], "frames a second": rate, "peak MB": memory})
    return rows
