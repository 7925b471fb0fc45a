"""The files that name a format's numbers: lists of classes, and the legends of masks."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, YAMLError

from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.formats.csv_tables import find_table
from tubergrade.datasets.formats.shapes import MALFORMED

Colour = tuple[int, ...]

LABELMAP = "labelmap.txt"
PREDICTED_CLASSES = "predicted_classes.txt"  # a model's own list, which no labelling tool rewrites
_CLASS_LIST = re.compile(
    r".+\.(names|labels|ya?ml)|notes\.json|labelmap\.txt"
    r"|(_|obj[_.]|predefined_|predicted_|yolo_)?(class|classes|labels?|names|categories)([_ -]?(names?|list))?\.txt"
)
_YOLO_YAML = ("data.yaml", "data.yml", "dataset.yaml")


@dataclass(frozen=True)
class MaskLegend:
    """What a mask's values or colours mean."""

    file: str
    by_value: dict[int, str] = field(default_factory=dict)
    by_colour: dict[Colour, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list((self.by_value or self.by_colour).values())


def is_class_list(name: str) -> bool:
    return bool(_CLASS_LIST.fullmatch(name.lower()))


def read_names(name: str, text: str) -> dict[int, str] | None:
    """Read a list of classes, or give None if the file holds none. A blank line keeps its number, as in LabelImg."""
    name = name.lower()
    if name.endswith((".yaml", ".yml", ".json")):
        try:
            return _names_in(name, text)
        except (YAMLError, *MALFORMED):
            if name in _YOLO_YAML:
                raise TubergradeError(f"{name} must list the classes, as `names: [health, rot]`") from None
            return None
    if name == LABELMAP and ":" in text:
        return None
    return {index: line for index, line in enumerate(text.splitlines()) if line.strip()} or None


def _names_in(name: str, text: str) -> dict[int, str]:
    if name.endswith(".json"):  # Label Studio's
        return {int(category["id"]): str(category["name"]) for category in json.loads(text)["categories"]}
    # Loaded as plain strings, so that a class called `no` or `01` keeps its name.
    names = YAML(typ="base").load(text)["names"]
    listed = enumerate(names) if isinstance(names, list) else names.items()
    return {int(index): str(label) for index, label in listed}


def read_mask_legend(file: str, name: str, text: str) -> MaskLegend | None:
    """Read one of `MASK_LEGENDS`, or give None if the file with that name holds something else."""
    try:
        return MASK_LEGENDS[name.lower()](file, text)
    except MALFORMED:
        raise TubergradeError(f"{file} does not give each value or colour a name; export it again") from None


def write_labelmap(names: Sequence[str], colours: Sequence[Colour]) -> str:
    rows = (f"{name}:{','.join(map(str, colour))}::\n" for name, colour in zip(names, colours, strict=False))
    return "# label:color_rgb:parts:actions\n" + "".join(rows)


def _labelmap(file: str, text: str) -> MaskLegend | None:
    """CVAT's, whose order is that of the values."""
    if ":" not in text:
        return None
    by_colour: dict[Colour, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            name, colour = [*(line.rsplit(":", 3) if line.count(":") > 3 else line.split(":")), ""][:2]
            parts = [part.strip() for part in colour.split(",")]
            if len(parts) != 3 or not all(part.isdecimal() for part in parts) or _colour(parts) in by_colour:
                raise TubergradeError(f"{file} line {number} must be `name:R,G,B::`, with a colour of its own")
            by_colour[_colour(parts)] = name.strip()
    return MaskLegend(file, dict(enumerate(by_colour.values())), by_colour)


def _table(file: str, text: str) -> MaskLegend | None:
    """Roboflow's `Pixel Value, Class`, or CamVid's `name, r, g, b`."""
    table = find_table(text, lambda header: "pixel value" in header or {"r", "g", "b"} <= set(header))
    if table is None:
        return None
    rows = [dict(zip(table.header, row, strict=False)) for row in table.rows if any(row)]
    named = table.column(("class", "name", "label")) or "class"
    if "pixel value" in table.header:
        return MaskLegend(file, by_value={int(float(row["pixel value"])): row[named] for row in rows})
    return MaskLegend(file, by_colour={_colour([row["r"], row["g"], row["b"]]): row[named] for row in rows})


def _label_colors(file: str, text: str) -> MaskLegend:
    """CVAT's CamVid export has lines such as `255 0 0 scab`."""
    lines = [line.split(maxsplit=3) for line in text.splitlines() if line.strip()]
    return MaskLegend(file, by_colour={_colour(channels): name.strip() for *channels, name in lines})


def _machine_colours(file: str, text: str) -> MaskLegend:
    """Supervisely's, which leaves out the background."""
    return MaskLegend(file, by_colour={_colour(colour): name for name, colour in json.loads(text).items()})


def _colour(channels: Sequence[Any]) -> Colour:
    red, green, blue = map(int, channels)
    return red, green, blue


MASK_LEGENDS = {
    LABELMAP: _labelmap,
    "_classes.csv": _table,
    "class_dict.csv": _table,
    "label_colors.txt": _label_colors,
    "obj_class_to_machine_color.json": _machine_colours,
}
