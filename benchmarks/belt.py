"""300 synthetic tubers turning on a belt, and empty trays, graded by the demo's model."""

import json
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import Rows, call, demo_model
from tubergrade import Grader
from tubergrade.grading.rules import GRADES
from tubergrade.synthetic.belt import Conveyor, Rider
from tubergrade.synthetic.scene import tray

_TRAYS = 300


def run(scratch: Path, seed: int = 2027, tubers: int = 300) -> Rows:
    conveyor, folder = Conveyor(tubers, seed), demo_model(scratch)
    conveyor.write(video := scratch / "belt.mp4")
    call("tubergrade", "grade", video, "--out", scratch / "out", "--model", folder)
    records = [json.loads(line) for line in (scratch / "out" / "tubers.jsonl").read_text().splitlines()]
    boxes = [([r[key] for key in ("x0", "y0", "x1", "y1")], r["frame"], r["grade"]) for r in records]
    followed = [(rider_at(conveyor, box, frame), grade) for box, frame, grade in boxes]

    grader, capture, single = Grader.load(folder), cv2.VideoCapture(video), []
    for number in range(conveyor.length):
        rgb = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB)
        if halfway := [rider for rider in conveyor.riders if round(rider.middle) == number]:
            found = [(rider_at(conveyor, tuber.box, number), tuber.grade) for tuber in grader.grade(rgb)]
            single += [(rider, grade) for rider, grade in found if rider in halfway]
    trays = (tray(np.random.default_rng([seed, n]), conveyor.size).clip(0, 255).astype(np.uint8) for n in range(_TRAYS))
    return [
        {"views": "all", **outcome(conveyor, followed)},
        {"views": "the middle one", **outcome(conveyor, single)},
        {"views": f"{_TRAYS} empty trays", "records": sum(len(grader.grade(rgb)) for rgb in trays)},
    ]


def rider_at(conveyor: Conveyor, box: list[float], frame: int) -> Rider | None:
    centre = np.reshape(box, (2, 2)).mean(0)
    distances = [np.linalg.norm(centre - conveyor.centre(rider, frame)) for rider in conveyor.riders]
    return conveyor.riders[np.argmin(distances)] if min(distances) < conveyor.size[0] / 8 else None


def outcome(conveyor: Conveyor, graded: list[tuple[Rider | None, str]]) -> dict[str, int]:
    """A defective tuber is missed unless it is downgraded or rejected."""
    caught = {rider for rider, grade in graded if grade in GRADES[2:]}
    reviewed = {rider for rider, grade in graded if grade == "review"}
    sound = {rider for rider in conveyor.riders if rider.condition == "health"}
    missed = set(conveyor.riders) - sound - caught
    return {
        "records": len(graded),
        "tubers with one": len({rider for rider, _ in graded if rider}),
        "defective": len(conveyor.riders) - len(sound),
        "missed": len(missed),
        "of those, to review": len(missed & reviewed),
        "sound, marked down": len(sound & caught),
        "sound, to review": len(sound & reviewed),
    }
