"""A file that may hold labels, parsed as far as its suffix allows."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from tubergrade.datasets.formats import box_csv
from tubergrade.datasets.formats.csv_tables import Table
from tubergrade.datasets.formats.yolo import ClassList
from tubergrade.datasets.problems import BadFileError


@dataclass(frozen=True)
class LabelFile:
    data: bytes
    suffix: str
    encoding: str  # of a table; the other formats fix or declare their own
    class_list: Callable[[], ClassList]  # finds the nearest

    @cached_property
    def text(self) -> str:
        return self.data.decode(self.encoding if self.suffix == ".csv" else "utf-8-sig", errors="replace")

    @cached_property
    def table(self) -> Table | None:
        return box_csv.table_in(self.text)

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.data)
        except UnicodeError:
            raise BadFileError("is not UTF-8 text; save it as UTF-8") from None
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise BadFileError(f"is not whole JSON at {place}; save it again from the labelling tool") from None

    @cached_property
    def keys(self) -> set[str]:
        """Of a JSON object, or of the first one in a list."""
        first = self.json[0] if isinstance(self.json, list) and self.json else self.json
        return set(first) if isinstance(first, dict) else set()

    @cached_property
    def xml(self) -> etree._Element:
        """The root, with no namespace on any tag."""
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        try:
            root = etree.fromstring(self.data.lstrip(), parser)
        except etree.XMLSyntaxError as error:
            raise BadFileError(f"cannot be read as XML ({error.msg}); save it again from the labelling tool") from None
        if root.getroottree().docinfo.internalDTD is not None:
            raise BadFileError("XML with a DOCTYPE or entities is refused; remove them, or save it again from its tool")
        for element in root.iter("{*}*"):
            element.tag = etree.QName(element).localname
        return root
