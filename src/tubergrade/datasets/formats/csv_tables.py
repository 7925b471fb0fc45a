"""A table in a CSV file, as a spreadsheet may have saved it."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold

PHOTO_COLUMNS = ("image", "file", "filename", "file_name", "file name", "source", "photo", "path")

_TITLE_ROWS = 100


@dataclass(frozen=True)
class Table:
    header: list[str]  # folded
    header_row: int  # counted from 1
    rows: list[list[str]]  # those under the header

    def column(self, names: Iterable[str]) -> str | None:
        """Give the first of these names that the header has."""
        return next((name for name in names if name in self.header), None)


def find_table(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """Spreadsheets use the locale's separator and may put a title above the header, so the header settles both."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            for number, row in zip(range(1, _TITLE_ROWS), reader, strict=False):
                header = [fold(cell) for cell in row]
                if is_header(header):
                    return Table(header, number, [[cell.strip() for cell in cells] for cells in reader])
        except csv.Error as error:
            raise TubergradeError(f"cannot be read as CSV ({error}); save it again as CSV UTF-8") from None
    return None
