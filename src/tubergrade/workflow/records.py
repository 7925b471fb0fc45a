"""What the training and the evaluating steps write, the same for detectors and segmenters."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter
from typing import Any, Protocol, TypeVar

from tubergrade.datasets.samples import Sample
from tubergrade.drawing import sheet
from tubergrade.files import write_json
from tubergrade.images import Array, read_rgb, write_image
from tubergrade.plots import plot_curve
from tubergrade.recipe import Recipe
from tubergrade.tables import spreadsheet
from tubergrade.workflow.outputs import CURVE, METRICS, MISTAKES, Job, Summary

WORST = 12  # photos in a gallery of mistakes
_MOST_SLICES = 12  # a metadata column with more values than this names things; it does not slice
_TIMED, _TIMING_SECONDS = 30, 3


class _Scored(Protocol):
    @property
    def sample(self) -> Sample: ...


Outcome = TypeVar("Outcome", bound=_Scored)


def record_training(job: Job, recipe: Recipe, curve: list[dict[str, float]], parameters: int) -> Summary:
    curve = rounded(curve)
    with spreadsheet(job.out / CURVE, list(curve[0])) as add:
        for row in curve:
            add(row.values())
    plot_curve(job.out / "curve.png", curve)
    losses = {"first_loss": curve[0]["train_loss"], "last_loss": curve[-1]["train_loss"]}
    return {"parameters": parameters, **losses, "recipe": recipe.model_dump()}


def record_evaluation(
    job: Job,
    figures: Callable[[Sequence[Outcome]], dict[str, Any]],
    val: Sequence[Outcome],
    test: Sequence[Outcome],
    cost: dict[str, float],
    gallery: Sequence[Array],
    columns: int,
) -> Summary:
    slices: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in test:
        for column, value in {"batch": outcome.sample.batch, **outcome.sample.metadata}.items():
            slices[column][value].append(outcome)
    sliced = {
        column: {value: flatten(figures(own)) for value, own in sorted(values.items())}
        for column, values in slices.items()
        if 1 < len(values) <= _MOST_SLICES
    }
    scores = rounded({"val": figures(val), "test": figures(test), **cost})
    write_json(job.out / METRICS, scores)
    write_json(job.out / "slices.json", rounded(sliced))
    write_image(job.out / MISTAKES, sheet(gallery, columns))
    return flatten(scores) | {key: job.summary("split")[key] for key in ("dataset", "test_set")}


def milliseconds(work: Callable[[Array, Sample], object], samples: Sequence[Sample]) -> float:
    """The median for a decoded photo. Each is run twice, since a new size is compiled first."""
    times: list[float] = []
    for sample in samples[:_TIMED]:
        work(rgb := read_rgb(sample.image), sample)
        start = perf_counter()
        work(rgb, sample)
        times.append(perf_counter() - start)
        if sum(times) > _TIMING_SECONDS:
            break
    return round(1000 * median(times), 2)


def flatten(scores: dict[str, Any]) -> dict[str, float]:
    """Without the classes' own figures, and with `test: {F1: ...}` as `test_F1`."""
    flat: dict[str, float] = {}
    for key, value in scores.items():
        if key != "classes":
            flat |= {f"{key}_{k}": v for k, v in flatten(value).items()} if isinstance(value, dict) else {key: value}
    return flat


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    return value if isinstance(value, int) else round(float(value), 5)
