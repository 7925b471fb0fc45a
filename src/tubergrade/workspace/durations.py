"""When a stage's output was built. It is no part of that output, which must have the same bytes every time."""

import time

from tubergrade.core.files import read_json, write_json
from tubergrade.workspace.outputs import Outputs
from tubergrade.workspace.step import Stage

_FOLDER = ".tubergrade/durations"


def note_duration(outputs: Outputs, stage: Stage, start: float) -> None:
    """Note that the stage's present output took from `start` until now."""
    (outputs.root / _FOLDER).mkdir(exist_ok=True)
    note = {"version": outputs.version(stage.name, stage.item), "span": [start, time.time()]}
    write_json(outputs.root / _FOLDER / str(stage), note)


def span_of(outputs: Outputs, step: str, item: str) -> tuple[float, float] | None:
    """Give its start and its end, in seconds since 1970, if it was built here."""
    path = outputs.root / _FOLDER / f"{step}@{item}"
    note = read_json(path) if path.exists() else {}
    return tuple(note["span"]) if note and note["version"] == outputs.version(step, item) else None
