"""The XML of `CVAT for images`: boxes, polygons, ellipses and masks, for many photos in one file."""

from functools import partial

from lxml import etree

from tubergrade.core.geometry import bounds
from tubergrade.core.images import MAX_MEGAPIXELS
from tubergrade.datasets.formats import shapes
from tubergrade.datasets.formats.shapes import Bitmap, Labels, Shape, numbers
from tubergrade.datasets.problems import BadFileError


def read(root: etree._Element) -> list[Labels]:
    return [_labels(image) for image in root.iterfind("image")]


def _labels(image: etree._Element) -> Labels:
    labels = Labels(image.get("name"), shapes.declared_size(image.get("width"), image.get("height")))
    drawn = [element for element in image if element.tag != "tag"]
    # A tag alone says that the photo shows something, but not where.
    for element in drawn or image:
        with labels.reading(f"the {element.tag} on line {element.sourceline}"):
            labels.shapes.append(_shape(element))
            labels.pass_over({attribute.get("name"): attribute.text for attribute in element.iterfind("attribute")})
    return labels


def _shape(element: etree._Element) -> Shape:
    def values(*keys: str) -> list[float]:
        return numbers(map(element.get, keys))

    name = shapes.name_of(element.get("label"))
    group = None if element.get("group_id") in (None, "", "0") else element.get("group_id")
    (degrees,) = numbers([element.get("rotation", 0)])
    match element.tag:
        case "box":
            return shapes.rectangle(name, bounds(values("xtl", "ytl", "xbr", "ybr")), degrees, group)
        case "polygon":
            return shapes.polygon(name, numbers(element.get("points", "").replace(";", ",").split(",")), group)
        case "ellipse":
            return shapes.polygon(name, shapes.ellipse(values("cx", "cy"), values("rx", "ry"), degrees), group)
        case "mask":
            x, y, width, height = map(int, values("left", "top", "width", "height"))
            if width * height > MAX_MEGAPIXELS * 1e6:
                raise BadFileError("is larger than any photo; draw it again")
            runs = [int(run) for run in element.get("rle", "").split(",")]
            bitmap = Bitmap((x, y), partial(shapes.from_runs, runs, height, width))
            return Shape(name, (x, y, x + width, y + height), bitmap=bitmap, group=group)
    raise shapes.encloses_nothing()
