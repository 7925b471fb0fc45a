"""How a step is declared. One declaration gives both its Dagster asset and its DVC stage."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import STUDIED
from tubergrade.core.settings import Settings

# What a step can run once for each of.
Each = Literal["batch", "detector", "segmenter", "study"]
Publisher = Callable[..., str | None]  # from MLflow's store, the workspace and the stage, to a page in MLflow
VARIANTS: dict[str, str] = {"detector": "train_detector", "segmenter": "train_segmenter"}  # their params sections


@dataclass(frozen=True, eq=False)
class Step:
    """A step of the pipeline. Its name is also that of its params section, and of its output under `data/`."""

    name: str
    description: str
    run: Callable[..., Any]
    deps: Sequence[Step]
    feeds: Sequence[Step]
    each: Each | None
    params: type[Settings] | None
    group: str
    checks: Sequence[str]
    warnings: Sequence[str]
    publish: Publisher | None
    in_dvc: bool
    has_metrics: bool
    curves: Sequence[str]
    keeps: Sequence[str]
    reuses_output: bool
    reads_rules: bool
    reads_ancestors: bool
    presents: bool
    is_light: bool
    params_in_studies: Settings | None

    @property
    def has_params_for_each(self) -> bool:
        """Whether its params section is what lists the variants or the studies."""
        return self.name in (*VARIANTS.values(), self.each)

    def follows(self, name: str) -> bool:
        """Whether it reads the step of that name, directly or through others."""
        return any(source.name == name or source.follows(name) for source in self.deps)


def step(
    *,
    deps: Sequence[Step] = (),
    feeds: Sequence[Step] = (),
    each: Each | None = None,
    params: type[Settings] | None = None,
    group: str = "data",
    checks: Sequence[str] = (),
    warnings: Sequence[str] = (),
    publish: Publisher | None = None,
    in_dvc: bool = True,
    has_metrics: bool = False,
    curves: Sequence[str] = (),
    keeps: Sequence[str] = (),
    reuses_output: bool = False,
    reads_rules: bool = False,
    reads_ancestors: bool = False,
    presents: bool = False,
    is_light: bool = False,
    params_in_studies: Settings | None = None,
) -> Callable[[Callable[..., Any]], Step]:
    """Declare a function as a step.

    The function takes a `StepContext` and its params, fills the folder `context.out`, and returns a `Summary`.

    Args:
        deps: The steps whose outputs it reads.
        feeds: Later steps that are to wait for it. `split` leaves out the photos that its `FilterSummary` names.
        each: What it runs once for each of. By default it runs once.
        params: The class of its section in `params.yaml`.
        group: Its group of assets in Dagster.
        checks: The checks in its summary that stop the later steps if they fail.
        warnings: The checks in its summary that only warn.
        publish: What puts its output into MLflow.
        in_dvc: False if DVC is not to run it. It then takes the `Workspace`, and runs whenever its asset does.
        has_metrics: Whether it writes a `metrics.json` for `dvc metrics`.
        curves: The columns of its `curve.csv` that `dvc plots` shows.
        keeps: Files in the workspace that it adds to, and that DVC must never delete.
        reuses_output: Whether it reads its own last output, which DVC then leaves in place.
        reads_rules: Whether it takes the grading rules instead of a section of its own.
        reads_ancestors: Whether it depends on the versions that any variant starts from.
        presents: Whether pages and pictures are its purpose, so that a change in how they look reruns it.
        is_light: Whether it may run inside the process that runs DVC, which saves starting Python for it.
        params_in_studies: The params that it gets for a study's trainings.

    Example:
        ```python
        @step(deps=[split], params=AugmentSettings)
        def augment(context: StepContext, settings: AugmentSettings) -> AugmentSummary:
            \"""Write each training photo with the paper's four copies.\"""
        ```
    """

    def declare(function: Callable[..., Any]) -> Step:
        declared = Step(
            name=function.__name__,
            description=inspect.getdoc(function) or "",
            run=function,
            deps=deps,
            feeds=feeds,
            each=each,
            params=params,
            group=group,
            checks=checks,
            warnings=warnings,
            publish=publish,
            in_dvc=in_dvc,
            has_metrics=has_metrics,
            curves=curves,
            keeps=keeps,
            reuses_output=reuses_output,
            reads_rules=reads_rules,
            reads_ancestors=reads_ancestors,
            presents=presents,
            is_light=is_light,
            params_in_studies=params_in_studies,
        )
        _require_sound(declared)
        return declared

    return declare


def _require_sound(declared: Step) -> None:
    name = declared.name
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise TubergradeError(f"'{name}' cannot name a step; use small letters, digits and _")
    if not all(isinstance(other, Step) for other in (*declared.deps, *declared.feeds)):
        raise TubergradeError(f"deps and feeds of {name} must list steps, as in `from tubergrade.assets import split`")
    if declared.each not in (None, "batch", "study", *VARIANTS):
        raise TubergradeError(f"each of {name} must be 'batch', 'detector' or 'segmenter', not {declared.each!r}")
    if declared.params and not (isinstance(declared.params, type) and issubclass(declared.params, Settings)):
        raise TubergradeError(f"params of {name} must be a subclass of tubergrade.Settings")
    if not declared.deps and declared.each != "batch":
        raise TubergradeError(f"{name} reads nothing; give it deps")


@dataclass(frozen=True)
class Stage:
    """A step, for one batch, variant or study."""

    name: str
    item: str
    step: Step = field(compare=False, repr=False)

    @classmethod
    def of(cls, step: Step, item: str = "") -> Stage:
        return cls(step.name, item, step)

    def __str__(self) -> str:
        return f"{self.name}@{self.item}" if self.item else self.name

    @property
    def is_studied(self) -> bool:
        """Whether it belongs to one of a study's trainings."""
        return STUDIED in self.item

    @property
    def in_study(self) -> bool:
        """Whether only a study runs it. It then never becomes a candidate."""
        return self.step.each == "study" or self.is_studied

    @property
    def key(self) -> str:
        """Its key in `params.yaml` and in `code.yaml`."""
        return f"{self.name}.{self.item}" if self.step.has_params_for_each else self.name
