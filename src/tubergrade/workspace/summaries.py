"""What each step reports. A summary is kept in its output's manifest, and shown on its asset."""

from typing import Any

from pydantic import BaseModel, Field
from pydantic.dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """The result of one of a step's checks."""

    passed: bool
    description: str


class Summary(BaseModel, frozen=True, extra="allow"):
    """A step's figures, as keywords, and its checks' results by name.

    Example:
        >>> Summary(photos=12, checks={"enough": Check(False, "12 photos are too few")}).photos
        12
    """

    checks: dict[str, Check] = Field(default_factory=dict)


class FilterSummary(Summary, frozen=True):
    """For a step that feeds `split`: the photos to leave out, each by its sample's name and with why."""

    left_out: dict[str, str]


class Names(Summary, frozen=True):
    classes: list[str]
    defects: list[str]


class IngestSummary(Summary, frozen=True):
    files: int
    photos: int
    broken: int


class ConvertSummary(Names, frozen=True):
    files_in: int
    files_used: int
    files_set_aside: int
    photos: int
    unlabelled_photos: int
    photos_without_tubers: int = 0
    unverified_photos: int
    tubers: int
    boxes_set_aside: int
    masks: int


class MatteSummary(Summary, frozen=True):
    from_labels: int
    matted: int
    failed: int
    failures: list[str]


class SplitSummary(Names, frozen=True):
    train: int
    val: int
    test: int
    left_out: int
    groups: int
    dataset: str  # a hash of the pixels, the labels and the names
    test_set: str


class AugmentSummary(Names, frozen=True):
    train: int
    val: int


class ScenesSummary(Summary, frozen=True):
    scenes: int = 0
    views: int = 0  # of real photos
    close_ups: int = 0
    cutouts: int = 0  # the tubers that the scenes are made of


class TrainingSummary(Summary, frozen=True):
    parameters: int
    first_loss: float
    last_loss: float
    recipe: dict[str, Any]  # as it was sized for the photos
    classes: list[str] = Field(default_factory=list)  # a detector's
    defects: list[str] = Field(default_factory=list)  # a segmenter's


class ExportSummary(Summary, frozen=True):
    """Its other keys are the thresholds that were chosen."""

    parameters: int


class EvaluationSummary(Summary, frozen=True):
    """Its other keys are the figures, as in `test_mAP50`."""

    model: str
    export: str  # the hash of the exported model
    dataset: str
    test_set: str


class CompareSummary(Summary, frozen=True):
    """Its other keys are the figures of the best pair."""

    detector: str
    segmenter: str
    candidate: str  # the hash of both exported models
    dataset: str

    @property
    def variants(self) -> dict[str, str]:
        return {"detector": self.detector, "segmenter": self.segmenter}


class StudySummary(Summary, frozen=True):
    trainings: int
    dataset: str
    test_set: str
