"""CSV files that people open in spreadsheets."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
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
