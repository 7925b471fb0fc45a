"""`metadata.csv`: a row for each photo, whose other columns group photos and slice the evaluation."""

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold, tidy
from tubergrade.datasets.formats.csv_tables import PHOTO_COLUMNS, find_table


def read(text: str) -> list[tuple[str, dict[str, str]]]:
    """Each row's photo and its other cells, under folded column names."""
    table = find_table(text, lambda header: not set(header).isdisjoint(PHOTO_COLUMNS))
    if table is None:
        raise TubergradeError("has no column that names the photos; call it `image`, and save it as CSV UTF-8")
    return _records(table.header, str(table.column(PHOTO_COLUMNS)), table.rows, table.header_row)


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
