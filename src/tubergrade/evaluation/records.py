"""A variant's scores, in the same form for detectors and segmenters."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from tubergrade.core.images import Array
from tubergrade.core.samples import Sample

WORST = 12  # photos in a gallery of mistakes
_MOST_SLICES = 12  # a metadata column with more values than this names things; it does not slice
Figures = dict[str, Any]  # by name, and under "classes" each class's own


class _Scored(Protocol):
    @property
    def sample(self) -> Sample: ...


@dataclass(frozen=True)
class Evaluation:
    model: str
    val: Figures
    test: Figures
    slices: dict[str, dict[str, Figures]]
    cost: dict[str, float]  # its size and its time
    mistakes: Array  # a sheet of the worst


def sliced[Outcome: _Scored](
    outcomes: Sequence[Outcome], figures: Callable[[Sequence[Outcome]], Figures]
) -> dict[str, dict[str, Figures]]:
    """Give the figures for each batch, and for each value of each column of metadata."""
    columns: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        for column, value in {"batch": outcome.sample.batch, **outcome.sample.metadata}.items():
            columns[column][value].append(outcome)
    slices = {}
    for column, values in columns.items():
        if 1 < len(values) <= _MOST_SLICES:
            slices[column] = {value: flatten(figures(members)) for value, members in sorted(values.items())}
    return slices


def flatten(scores: dict[str, Any]) -> Figures:
    """Give the figures without the classes' own figures, and with `test: {F1: ...}` as `test_F1`."""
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
