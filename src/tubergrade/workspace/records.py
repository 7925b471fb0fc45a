"""What the evaluating steps write, the same for detectors and segmenters."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from tubergrade.core.files import write_json
from tubergrade.core.images import Array, write_image
from tubergrade.core.samples import Sample
from tubergrade.reporting.drawing import sheet
from tubergrade.workspace.outputs import METRICS, MISTAKES, StepContext, Summary

WORST = 12  # photos in a gallery of mistakes
_MOST_SLICES = 12  # a metadata column with more values than this names things; it does not slice


class _Scored(Protocol):
    @property
    def sample(self) -> Sample: ...


Outcome = TypeVar("Outcome", bound=_Scored)


def record_evaluation(
    context: StepContext,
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
    write_json(context.out / METRICS, scores)
    write_json(context.out / "slices.json", rounded(sliced))
    write_image(context.out / MISTAKES, sheet(gallery, columns))
    return flatten(scores) | {key: context.summary("split")[key] for key in ("dataset", "test_set")}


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
