"""The figures that a whole model is judged by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figure:
    name: str
    ideal: float = 1
    of_a_part: bool = False  # of one class or kind of defect, so it rests on fewer tubers

    def shortfall(self, value: float) -> float:
        return abs(value - self.ideal)


# What a packhouse cares about, from the whole chain under the grading rules.
BAD_LET_THROUGH = Figure("bad tubers that pass or are missed", ideal=0)
SOUND_FAILED = Figure("sound tubers that fail", ideal=0)
RECORDS_PER_TUBER = Figure("records for each true tuber")
PACKHOUSE = {"bad_pass_or_missed": BAD_LET_THROUGH, "sound_fail": SOUND_FAILED, "records_per_tuber": RECORDS_PER_TUBER}

OVERALL = Figure("overall")
ON_KNOWN_BATCHES = Figure("overall, on the champion's batches")
GRADED_MAP = Figure("graded mAP50")
DEFECT_IOU = Figure("defect IoU")
OUTLINE_IOU = Figure("outline IoU")


def recall_of(label: str) -> Figure:
    return Figure(f"recall of {label}", of_a_part=True)


def iou_of(kind: str) -> Figure:
    return Figure(f"IoU of {kind}", of_a_part=True)


def packhouse_figures(summary: Mapping[str, Any]) -> dict[str, float]:
    """Pick the packhouse's figures out of the summary of `compare`."""
    keys = [f"{split}_{key}" for split in ("val", "test") for key in PACKHOUSE]
    return {key: summary[key] for key in keys if key in summary}
