"""The columns of a tuber's record, as `tubers.csv`, `tubers.jsonl` and the served model all give them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tubergrade.grading.grader import GradedTuber, Grader

Cell = str | int | float | None


@dataclass(frozen=True)
class Column:
    name: str
    kind: type
    value: Callable[[GradedTuber], Cell]  # None where it was not measured
    decimals: int | None = None


def columns_of(grader: Grader) -> list[Column]:
    """List the columns in their order. A new one is one more entry at the end."""
    scale = grader.card.rules.mm_per_pixel
    return [
        Column("x0", float, lambda tuber: tuber.box[0]),
        Column("y0", float, lambda tuber: tuber.box[1]),
        Column("x1", float, lambda tuber: tuber.box[2]),
        Column("y1", float, lambda tuber: tuber.box[3]),
        Column("class", str, lambda tuber: tuber.label),
        Column("confidence", float, lambda tuber: tuber.confidence, decimals=4),
        Column("area_px", int, lambda tuber: tuber.area_px),
        Column("defect_px", int, lambda tuber: tuber.defect_px),
        Column("damage_ratio", float, lambda tuber: tuber.damage_ratio, decimals=6),
        Column("grade", str, lambda tuber: tuber.grade),
        Column("reason", str, lambda tuber: tuber.reason),
        *(Column(f"share_{kind}", float, partial(_share, kind), decimals=6) for kind in grader.defects),
        Column("length_px", float, lambda tuber: tuber.length_px, decimals=1),
        Column("width_px", float, lambda tuber: tuber.width_px, decimals=1),
        Column("length_mm", float, lambda tuber: scale and scale * tuber.length_px, decimals=1),
        Column("width_mm", float, lambda tuber: scale and scale * tuber.width_px, decimals=1),
        Column("review", str, lambda tuber: tuber.review),
    ]


def cells_of(tuber: GradedTuber, columns: Sequence[Column]) -> dict[str, Cell]:
    """Give a tuber's value for each column, by the column's name."""
    cells = {}
    for column in columns:
        value = column.value(tuber)
        if isinstance(value, float) and column.decimals is not None:
            value = round(value, column.decimals)
        cells[column.name] = value
    return cells


def _share(kind: str, tuber: GradedTuber) -> float | None:
    return tuber.shares.get(kind)
