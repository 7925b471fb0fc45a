"""Boxes in a CSV file, one a row, as Roboflow's TensorFlow export, VoTT, make-sense and Open Images write them."""

from dataclasses import dataclass

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import bounds
from tubergrade.core.names import fold
from tubergrade.datasets.formats import shapes
from tubergrade.datasets.formats.csv_tables import PHOTO_COLUMNS, Table, find_table
from tubergrade.datasets.formats.shapes import Labels, Shape, numbers
from tubergrade.datasets.problems import BadFileError

_PHOTOS = ("image_name", "image_path", "image_id", "imageid", *PHOTO_COLUMNS)
_CLASSES = ("class", "label", "class_name", "label_name", "labelname", "category", "name")
_CORNERS = (("xmin", "ymin", "xmax", "ymax"), ("x_min", "y_min", "x_max", "y_max"), ("x1", "y1", "x2", "y2"))
_CORNER_AND_SIZE = (("bbox_x", "bbox_y", "bbox_width", "bbox_height"), ("left", "top", "width", "height"))
_SIZES = (("image_width", "image_height"), ("width", "height"))
_UNCLEAR = ("angle", "rotation", "x3")
_RETINANET = "image,xmin,ymin,xmax,ymax,class\n"  # its files have no header


@dataclass(frozen=True)
class _Columns:
    photo: str
    name: str
    box: tuple[str, ...]
    size: tuple[str, ...]


def table_in(text: str) -> Table | None:
    """Find the table of boxes, if the text holds one."""
    first = text.lstrip().partition("\n")[0].strip().split(",")
    if (
        len(first) == 6
        and "." in first[0]
        and all(cell.replace(".", "").isdecimal() or not cell for cell in first[1:5])
    ):
        text = _RETINANET + text
    try:
        return find_table(text, lambda header: _box_columns(header) is not None)
    except TubergradeError:  # other tools' tables have whole masks in a cell
        return None


def read(table: Table) -> list[Labels]:
    columns = _columns(table)
    photos: dict[str, Labels] = {}
    for number, row in enumerate(table.rows, table.header_row + 1):
        cells = dict(zip(table.header, row, strict=False))
        photo = cells.get(columns.photo, "")
        if not any(row) or fold(photo) == columns.photo:
            continue
        size = shapes.declared_size(*map(cells.get, columns.size)) if columns.size else None
        labels = photos.setdefault(photo, Labels(photo, size))
        # A row that only names its photo says that the photo has no tuber.
        if any(map(cells.get, (columns.name, *columns.box))):
            with labels.reading(f"row {number}"):
                if any(row[len(table.header) :]):
                    raise BadFileError("has more cells than the header; quote the cells that hold a separator")
                labels.shapes.append(_shape(cells, columns))
    relative = all(max(shape.box) < 2 for labels in photos.values() for shape in labels.shapes)
    for labels in photos.values():
        labels.relative = relative
        labels.verified = table.column(("score", "conf")) is None
    return list(photos.values())


def _box_columns(header: list[str]) -> tuple[str, ...] | None:
    return next((names for names in (*_CORNERS, *_CORNER_AND_SIZE) if set(names) <= set(header)), None)


def _columns(table: Table) -> _Columns:
    photo, name, box = table.column(_PHOTOS), table.column(_CLASSES), _box_columns(table.header)
    if not (photo and name and box):
        raise BadFileError("holds boxes, but no column of photos or none of classes; call them `image` and `class`")
    if unclear := table.column(_UNCLEAR):
        raise BadFileError(f"has the column `{unclear}`, so its boxes may be rotated; export YOLO OBB or CVAT's XML")
    sizes = (names for names in _SIZES if set(names) <= set(table.header) - set(box))
    return _Columns(photo, name, box, next(sizes, ()))


def _shape(cells: dict[str, str], columns: _Columns) -> Shape:
    x0, y0, x1, y1 = numbers(cells[column] for column in columns.box)
    if columns.box in _CORNER_AND_SIZE:
        x1, y1 = x0 + x1, y0 + y1
    return Shape(shapes.name_of(cells[columns.name]), bounds([x0, y0, x1, y1]))
