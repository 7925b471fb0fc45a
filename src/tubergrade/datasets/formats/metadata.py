"""`metadata.csv`: a row for each photo, whose other columns group photos and slice the evaluation."""

import csv
import io

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold, tidy

_PHOTO_COLUMNS = ("image", "file", "filename", "file_name", "file name", "source", "photo", "path")


def read(text: str) -> list[tuple[str, dict[str, str]]]:
    """Each row's photo and its other cells, under folded column names."""
    # Spreadsheets use the locale's separator and may put a title above the header, so the header settles both.
    for separator in ",;\t|":
        try:
            table = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            rows = [[cell.strip() for cell in row] for row in table]
        except csv.Error as error:
            raise TubergradeError(f"cannot be read as CSV ({error}); save it again as CSV UTF-8") from None
        for number, row in enumerate(rows, 1):
            header = [fold(cell) for cell in row]
            column = next((name for name in _PHOTO_COLUMNS if name in header), None)
            if column:
                return _records(header, column, rows[number:], number)
    raise TubergradeError("has no column that names the photos; call it `image`, and save it as CSV UTF-8")


def _records(header: list[str], column: str, rows: list[list[str]], above: int) -> list[tuple[str, dict[str, str]]]:
    named = [name for name in header if name]
    if len(set(named)) != len(named):
        raise TubergradeError("has two columns with the same name; rename one")
    records = []
    for number, row in enumerate(rows, above + 1):
        if any(row[len(header) :]):
            raise TubergradeError(f"row {number} has more cells than the header; quote the cells that hold a separator")
        cells = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
        if column in cells and fold(cells[column]) != column:
            records.append((cells.pop(column), {name: tidy(cell) for name, cell in sorted(cells.items())}))
    return records
