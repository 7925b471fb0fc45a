"""What a study writes: its tables as Markdown and CSV, its plots, and its sheet of pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from tubergrade.core.files import write_text
from tubergrade.core.images import Array, write_image
from tubergrade.reporting.drawing import WHITE, sheet
from tubergrade.reporting.plots import figure
from tubergrade.reporting.tables import markdown, spreadsheet
from tubergrade.studies.estimates import Estimate

Row = dict[str, object]
SHOWN, SIDE = 6, 256  # the photos on a sheet, and their longer side


@dataclass
class Report:
    rows: list[Row]
    headline: str  # the column that is plotted
    pictures: dict[str, list[Array]]  # a column of the sheet each
    notes: list[str] = field(default_factory=list)
    by_class: list[Row] = field(default_factory=list)
    row_names: list[str] = field(default_factory=list)  # on the sheet


def against_first(rows: list[Row], column: str, yes: str = "yes") -> list[Row]:
    """With each row's paired difference from the first, and whether its interval leaves out zero."""
    first = rows[0][column]
    for row in rows[1:]:
        if isinstance(estimate := row[column], Estimate) and isinstance(first, Estimate):
            low, high = (difference := estimate - first).bounds
            row |= {f"{column} against the first": difference, "beyond noise": yes if low > 0 or high < 0 else "no"}
    return rows


def write_report(folder: Path, title: str, report: Report) -> None:
    tables = {"table": report.rows} | ({"by_class": report.by_class} if report.by_class else {})
    for name, rows in tables.items():
        write_text(folder / f"{name}.md", "\n".join([title, markdown(rows), *map("{}\n".format, report.notes)]))
        cells = list(map(_cells, rows))
        with spreadsheet(
            folder / f"{name}.csv", columns := list(dict.fromkeys(c for row in cells for c in row))
        ) as add:
            for row in cells:
                add(row.get(column, "") for column in columns)
    _plot(folder / "scores.png", report)
    _write_sheet(folder / "sheet.jpg", report)


def _write_sheet(path: Path, report: Report) -> None:
    cells = [
        _captioned(picture, ", ".join([name, *report.row_names[row : row + 1]]))
        for row, pictures in enumerate(zip(*report.pictures.values(), strict=True))
        for name, picture in zip(report.pictures, pictures, strict=True)
    ]
    write_image(path, sheet(cells, len(report.pictures)))


def _cells(row: Row) -> Row:
    cells: Row = {}
    for name, cell in row.items():
        if isinstance(cell, Estimate):
            figures = np.round([cell.value, *cell.bounds], 3).tolist()
            cells |= zip((name, f"{name} low", f"{name} high"), figures, strict=True)
        else:
            cells[name] = cell
    return cells


def _plot(path: Path, report: Report) -> None:
    with figure(path, 7.5, 1.2 + 0.35 * len(report.rows)) as canvas:
        axes = canvas.subplots()
        for place, row in enumerate(report.rows):
            if isinstance(estimate := row[report.headline], Estimate):
                axes.plot(estimate.bounds, [place] * 2, "C0|-", estimate.value, place, "C0o")
        names = [
            ", ".join(str(row[key]) for key in ("variant", "method", "light") if key in row) for row in report.rows
        ]
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel=f"test {report.headline}, with its 95% interval", ylim=(len(names) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)


def plot_curves(
    path: Path, curves: Mapping[str, Sequence[Mapping[str, Sequence[float]]]], columns: Sequence[str]
) -> None:
    """For each variant, each seed's columns by epoch."""
    with figure(path, 2 + 3.4 * len(columns), 3.6) as canvas:
        for axes, column in zip(canvas.subplots(1, len(columns)), columns, strict=True):
            lines = [
                [axes.plot(curve["epoch"], curve[column], f"C{n % 10}.-")[0] for curve in seeds][-1]
                for n, seeds in enumerate(curves.values())
            ]
            axes.set(xlabel="epoch", title=column)
            axes.xaxis.get_major_locator().set_params(integer=True)
        canvas.legend(lines, list(curves), loc="outside right upper")


def _captioned(picture: Array, text: str) -> Array:
    picture = cv2.copyMakeBorder(picture, 20, 0, 0, 0, cv2.BORDER_CONSTANT, value=WHITE)
    return cv2.putText(picture, text, (2, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
