"""The one table of steps. `dvc.yaml` and the Dagster assets are both made from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tubergrade.core.names import STUDIED

BATCH, DETECTOR, SEGMENTER = "batch", "train_detector", "train_segmenter"
PROMOTE, STUDY = "promote", "study"


@dataclass(frozen=True)
class Step:
    """Its code is `workspace/steps/<name>.py`, its params the section `<name>`, and its output `data/<name>/`."""

    name: str
    about: str
    each: str | None = None  # it runs for each batch, or for each variant in this params section
    inputs: tuple[str, ...] = ()
    has_params: bool = False
    checks: Mapping[str, bool] = field(default_factory=dict)  # and whether a failure stops what follows
    reuses_output: bool = False  # so DVC leaves the last one in place
    reads_rules: bool = False  # those of the `grade` section that decide a tuber's grade


_TABLE = (
    Step("ingest", "Every file of a batch, with each photo decoded and hashed", BATCH),
    Step("convert", "A batch's labels as samples", BATCH, ("ingest",), True, {"set_aside": True}),
    Step("matte", "Each tuber's outline, from its labels or by matting", BATCH, ("ingest", "convert"), True),
    Step(
        "split",
        "Training, validation and test photos, with copies kept together",
        None,
        ("ingest", "convert"),
        True,
        {"leakage": True, "class_coverage": False},
    ),
    Step("augment", "The trainers' images, with the paper's four copies", None, ("split",), True, reuses_output=True),
    Step(
        "audit",
        "A page about the dataset and what is wrong with it",
        None,
        ("ingest", "convert", "split", "augment"),
        checks={"drift": False},
    ),
    Step(DETECTOR, "A trained detector", DETECTOR, ("augment",), True),
    Step(
        "export_detector",
        "The detector as ONNX, with its threshold from validation",
        DETECTOR,
        (DETECTOR, "split"),
        True,
        {"same_as_trained": True},
    ),
    Step("evaluate_detector", "The exported detector's scores", DETECTOR, ("export_detector", "split", "audit")),
    Step(SEGMENTER, "A trained segmenter", SEGMENTER, ("augment", "matte"), True),
    Step(
        "export_segmenter", "The segmenter as ONNX", SEGMENTER, (SEGMENTER, "split"), checks={"same_as_trained": True}
    ),
    Step(
        "evaluate_segmenter",
        "The exported segmenter's scores",
        SEGMENTER,
        ("export_segmenter", "split", "matte", "audit"),
    ),
    Step(
        "compare",
        "All variants in one table, and the best pair scored as a whole",
        None,
        ("evaluate_detector", "evaluate_segmenter", "split", "matte"),
        reads_rules=True,
    ),
    # No DVC stage, so that an experiment cannot move the champion.
    Step(PROMOTE, "The model that `grade` uses: the best variants, if they pass the gate", None, ("compare",)),
    # It also reads its trainings' outputs.
    Step(STUDY, "One of the papers' experiments: its table, its plots and its pictures", STUDY, ("split",), True),
)
STEPS = {step.name: step for step in _TABLE}


@dataclass(frozen=True)
class Stage:
    """A step, for one batch or variant."""

    name: str
    item: str = ""

    def __str__(self) -> str:
        return f"{self.name}@{self.item}" if self.item else self.name

    @property
    def step(self) -> Step:
        return STEPS[self.name]

    @property
    def in_study(self) -> bool:
        """Then only a study runs it, and it never becomes a candidate."""
        return self.name == STUDY or STUDIED in self.item


class Graph:
    """A workspace's stages, each after those that it reads."""

    def __init__(
        self,
        batches: Sequence[str],
        detectors: Iterable[str],
        segmenters: Iterable[str],
        studies: Mapping[str, Sequence[Stage]],
        rule_keys: Sequence[str] = (),
    ) -> None:
        """`studies` gives each one's trainings, and `rule_keys` the tubers' rules that the params spell out."""
        self.rule_keys = rule_keys
        self.items = {None: [""], BATCH: list(batches), DETECTOR: list(detectors), SEGMENTER: list(segmenters)}
        self.items[STUDY] = list(studies)
        self._studied = {
            name: [Stage(step.name, own.item) for own in trainings for step in _TABLE if step.each == own.name]
            for name, trainings in studies.items()
        }
        studied = dict.fromkeys(stage for own in self._studied.values() for stage in own)
        self.stages = [s for name in STEPS for s in (*self.of(name), *(own for own in studied if own.name == name))]

    def of(self, name: str) -> list[Stage]:
        """Without the studies' trainings."""
        return [Stage(name, item) for item in self.items[STEPS[name].each]]

    def inputs(self, stage: Stage) -> list[Stage]:
        own = [Stage(name, stage.item) for name in stage.step.inputs if STEPS[name].each == stage.step.each]
        own += self._studied[stage.item] if stage.name == STUDY else []
        return own + [s for name in stage.step.inputs if STEPS[name].each != stage.step.each for s in self.of(name)]

    def upstream(self, stages: Iterable[Stage]) -> set[Stage]:
        """These stages, and all that they need."""
        found = set(stages)
        for stage in reversed(self.stages):
            found.update(self.inputs(stage) if stage in found else ())
        return found

    def downstream(self, stages: Iterable[Stage]) -> set[Stage]:
        """These stages, and all that need them."""
        found = set(stages)
        for stage in self.stages:
            found.update([stage] if found.intersection(self.inputs(stage)) else ())
        return found
