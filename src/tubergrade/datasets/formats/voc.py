"""Pascal VOC XML, as LabelImg writes it: corners are 0-based pixel edges."""

from lxml import etree

from tubergrade.core.geometry import bounds
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats.shapes import PREDICTED_BY, Labels, Shape, declared_size, numbers
from tubergrade.datasets.problems import BadFileError

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(data: bytes) -> list[Labels]:
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise BadFileError(f"cannot be read as XML ({error.msg}); save it again from the labelling tool") from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise BadFileError("XML with a DOCTYPE or entities is refused; remove them, or save it again from LabelImg")
    if etree.QName(root).localname != "annotation":
        raise BadFileError("this XML is not Pascal VOC; export the labels as Pascal VOC, COCO or YOLO")
    size = declared_size(*(root.findtext(f"{{*}}size/{{*}}{side}", "").strip() for side in ("width", "height")))
    # Old LabelImg writes verified="no" on people's own labels. Whenever it saves, it drops the source's annotation.
    verified = root.get("verified") == "yes" or root.findtext("source/annotation", "").strip() != PREDICTED_BY
    return [Labels([_shape(element) for element in root.iterfind("{*}object")], size=size, verified=verified)]


def _shape(element: etree._Element) -> Shape:
    # Direct children only: a <part> has a name and a box of its own.
    name = element.findtext("{*}name", "")
    corners = [element.findtext(f"{{*}}bndbox/{{*}}{corner}") for corner in _CORNERS]
    if not name.strip() or not all(corners):
        raise BadFileError(f"the object on line {element.sourceline} lacks a name or a corner; label it again")
    return Shape(name, bounds(numbers(corners)))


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
