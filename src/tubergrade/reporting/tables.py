"""Tables for people: CSV files for spreadsheets, and Markdown."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

RowWriter = Callable[[Iterable[object]], object]


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    runs = isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if runs else cell


@contextmanager
def spreadsheet(path: Path, columns: Sequence[str]) -> Iterator[RowWriter]:
    """Open a CSV file with this header, and yield the function that adds a row."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)

        def add(row: Iterable[object]) -> None:
            writer.writerow(map(inert, row))

        add(columns)
        yield add


def as_text(text: str) -> str:
    """For Markdown."""
    return re.sub(r"([\\|<\[*`])", r"\\\1", text)


def markdown(rows: Sequence[Mapping[str, object]]) -> str:
    """A table that reads well in a terminal too."""

    def text(cell: object) -> str:
        return f"{cell:.4g}" if isinstance(cell, float) else as_text(str(cell))

    columns = list(dict.fromkeys(key for row in rows for key in row))
    cells = [columns, *([text(row.get(column, "")) for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths, strict=False))} |\n" for line in cells)
