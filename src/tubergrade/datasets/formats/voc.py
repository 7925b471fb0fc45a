"""Pascal VOC XML, as LabelImg writes it: corners are 0-based pixel edges."""

import math

from lxml import etree

from tubergrade.core.geometry import bounds
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats import shapes
from tubergrade.datasets.formats.shapes import PREDICTED_BY, Labels, Shape, numbers

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(root: etree._Element) -> list[Labels]:
    size = shapes.declared_size(root.findtext("size/width"), root.findtext("size/height"))
    # Old LabelImg writes verified="no" on people's own labels. Whenever it saves, it drops the source's annotation.
    verified = root.get("verified") == "yes" or root.findtext("source/annotation", "").strip() != PREDICTED_BY
    labels = Labels(size=size, verified=verified)
    for element in root.iterfind("object"):
        if element.findtext("deleted", "").strip() != "1":
            with labels.reading(f"the object on line {element.sourceline}"):
                labels.shapes.append(_shape(element))
                attributes = element.iterfind("attributes/attribute")
                labels.pass_over({attribute.findtext("name"): attribute.findtext("value") for attribute in attributes})
    return [labels]


def _shape(element: etree._Element) -> Shape:
    # Direct children only: a <part> has a name and a box of its own.
    name = shapes.name_of(element.findtext("name"))
    if element.find("robndbox") is not None:  # roLabelImg's
        x, y, width, height, radians = _values(element, "robndbox", "cx", "cy", "w", "h", "angle")
        return shapes.rectangle(name, shapes.centred(x, y, width, height), math.degrees(radians))
    # Roboflow writes <x1>, <y1>, <x2> and so on, and LabelMe 3.0 a <pt> for each corner.
    points = [child.text for child in element.iterfind("polygon//*") if child.tag.rstrip("0123456789") in ("x", "y")]
    if len(points) == 4:
        return Shape(name, bounds(numbers(points)))
    if points:
        return shapes.polygon(name, numbers(points))
    (degrees,) = numbers([element.findtext("attributes/attribute[name='rotation']/value") or 0])  # CVAT's
    return shapes.rectangle(name, bounds(_values(element, "bndbox", *_CORNERS)), degrees)


def _values(element: etree._Element, parent: str, *tags: str) -> list[float]:
    return numbers(element.findtext(f"{parent}/{tag}") for tag in tags)


def write(sample: Sample, file_name: str) -> bytes:
    def add(parent: etree._Element, tag: str, **children: object) -> etree._Element:
        element = etree.SubElement(parent, tag)
        for child, value in children.items():
            etree.SubElement(element, child).text = f"{value:.10g}" if isinstance(value, float) else str(value)
        return element

    root = etree.Element("annotation")
    etree.SubElement(root, "filename").text = file_name
    if not sample.verified:
        root.set("verified", "no")
        add(root, "source", annotation=PREDICTED_BY)
    add(root, "size", width=sample.size[0], height=sample.size[1], depth=3)
    for tuber in sample.tubers:
        element = add(root, "object", name=tuber.label, pose="Unspecified", truncated=0, difficult=0)
        add(element, "bndbox", **dict(zip(_CORNERS, tuber.box, strict=True)))
    return etree.tostring(root, encoding="utf-8", pretty_print=True)
