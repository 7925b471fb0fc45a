"""What `lot.json` holds."""

from dataclasses import asdict, dataclass
from typing import Any

from tubergrade.grading.rules import Grade, Rules


@dataclass(frozen=True)
class GradeShare:
    count: int
    share: float
    interval: tuple[float, float] | None  # 95%, or None for a grade that the model cannot give


@dataclass(frozen=True)
class ModelUsed:
    version: int
    dataset: str
    confidence: float


@dataclass(frozen=True)
class BlindSpell:
    """A time in which the camera did not show the belt, in seconds from the start."""

    cause: str
    start: float
    end: float


@dataclass(frozen=True)
class LineSummary:
    source: str
    live: bool
    frames: int
    dropped_frames: int
    stray_views: int  # whole views that are in no tuber's record
    blind_spells: list[BlindSpell]


@dataclass(frozen=True)
class LotSummary:
    lot: str
    date: str  # when grading began
    verdict: Grade
    reason: str
    caveats: tuple[str, ...]
    cut_short: str | None  # why it covers only a part of the lot
    photos: int
    tubers: int
    foreign: int | None  # stones and clods, counted apart; None if the model has no such class
    expected: int | None
    need_a_look: int
    grades: dict[Grade, GradeShare]
    classes: dict[str, int]
    mean_damage_ratio: float | None
    note: str | None
    photos_without_tubers: list[str]
    broken_photos: dict[str, str]
    not_judged: dict[str, str]  # the broken photos too
    model: ModelUsed
    rules: Rules
    renamed_masks: dict[str, str] | None  # only with --masks
    line: LineSummary | None

    def as_json(self) -> dict[str, Any]:
        content = asdict(self) | {"rules": self.rules.model_dump()}
        absent = [key for key in ("renamed_masks", "line") if content[key] is None]
        return {key: value for key, value in content.items() if key not in absent}
