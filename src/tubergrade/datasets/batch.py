"""Read a batch's label files, and gather under each photo what belongs to it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.formats import masks, metadata
from tubergrade.datasets.formats.label_file import LabelFile
from tubergrade.datasets.formats.shapes import Labels
from tubergrade.datasets.formats.table import read_labels
from tubergrade.datasets.frames import belies_its_size
from tubergrade.datasets.layout import METADATA, Photos, Role
from tubergrade.datasets.legend_files import LegendFiles
from tubergrade.datasets.problems import BadFileError, Kind, Problems, UnreadFormatError
from tubergrade.datasets.settings import BatchSettings

MAX_LABEL_MEGABYTES = 1024
NO_LABELS = "neither a photo nor a label file"


@dataclass
class Attachments:
    labels: dict[str, Labels] = field(default_factory=dict)  # by the file that they came from
    images: dict[Role, str] = field(default_factory=dict)  # its mask, instances and scribbles
    metadata: dict[str, str] = field(default_factory=dict)
    spoiled: str | None = None  # a label file of its own that cannot be read

    @property
    def verified(self) -> bool:
        return all(labels.verified for labels in self.labels.values())

    @property
    def sources(self) -> list[str]:
        return [*self.labels, *self.images.values()]


class Batch:
    def __init__(self, folder: Path, roles: Mapping[str, str], settings: BatchSettings) -> None:
        self.folder, self.settings = folder, settings
        self.problems = Problems()
        self.attached: dict[str, Attachments] = defaultdict(Attachments)
        self.photos = [source for source, role in roles.items() if role == Role.PHOTO]
        self.legends = LegendFiles(folder, roles, settings.encoding, self._has_shapes)
        self._photos = Photos(self.photos)
        for source, role in roles.items():
            with self.problems.about(source):
                self._attach(source, Role(role))
        for attachments in self.attached.values():
            self._prefer_people(attachments.labels)

    def read_mask(self, source: str) -> masks.Mask:
        mask = masks.read(self.folder / source, self.legends.mask_legend(source))
        if mask.binary and self.settings.binary_masks == "background":
            used = sorted({int(not index) for index in mask.used})
            return replace(mask, indices=(mask.indices == 0).view(np.uint8), used=used)
        return mask

    def _has_shapes(self) -> bool:
        return any(attachments.labels for attachments in list(self.attached.values()))

    def _prefer_people(self, files: dict[str, Labels]) -> None:
        if any(labels.verified for labels in files.values()):
            for source in [source for source, labels in files.items() if not labels.verified]:
                self.problems.add(source, Kind.IGNORED, "a prediction for a photo that a person has labelled")
                del files[source]

    def _attach(self, source: str, role: Role) -> None:
        if role is Role.LABELS:
            self._attach_labels(source)
        elif role in (Role.MASK, Role.INSTANCES, Role.SCRIBBLES):
            images = self.attached[_required(self._photos.beside(source))].images
            if images.setdefault(role, source) != source:
                raise TubergradeError(f"is for the same photo as {images[role]}; remove one of them")
        elif role is Role.LEGEND:
            self._attach_legend(PurePosixPath(source))
        elif role is Role.LITTER:
            self.problems.add(source, Kind.IGNORED, "litter that a program left behind")
        elif role is Role.OTHER:
            self.problems.add(source, Kind.IGNORED, NO_LABELS)

    def _attach_legend(self, file: PurePosixPath) -> None:
        if file.name.lower() == METADATA:
            self._attach_metadata(str(file))
        elif self.legends.holds_no_names(file):
            if file.name.lower() == "_classes.csv":
                raise UnreadFormatError("gives a class to each whole photo; draw a box around each tuber")
            self._attach(str(file), Role.OTHER)

    def _attach_labels(self, source: str) -> None:
        beside = self._photos.beside(source)
        try:
            found = self._read_labels(source, beside)
        except UnreadFormatError:
            raise
        except TubergradeError:
            if beside:
                self.attached[beside].spoiled = source
            raise
        if found is None:
            self._attach(source, Role.OTHER)
        elif not found:
            raise BadFileError("labels no photo; label some, and export it again")
        elif len(found) == 1 and (beside or not found[0].photo):
            # The stem outranks the name inside, which goes stale when files are renamed.
            self.attached[_required(beside)].labels[source] = found[0]
        else:
            self._attach_by_name(source, found)

    def _attach_by_name(self, source: str, found: list[Labels]) -> None:
        is_used = False
        for labels in found:
            photo = self._photos.called(str(labels.photo), source)
            if photo is None:
                self.problems.add(source, Kind.BOX, f"labels '{labels.photo}', which is not in the batch; add it")
            elif self.attached[photo].labels.setdefault(source, labels) is not labels:
                raise TubergradeError(
                    f"lists {photo} twice; keep one entry for each photo, or export Label Studio's own JSON"
                )
            is_used |= photo is not None
        if not is_used:
            _required(None)

    def _read_labels(self, source: str, photo: str | None) -> list[Labels] | None:
        """None for a file that holds something other than labels."""
        path = self.folder / source
        if path.stat().st_size > MAX_LABEL_MEGABYTES << 20:
            raise BadFileError(f"is past the limit of {MAX_LABEL_MEGABYTES} MB for a label file; split it")
        data, suffix = path.read_bytes(), path.suffix.lower()
        if not data.removeprefix(b"\xef\xbb\xbf").strip():
            if photo is None:
                raise UnreadFormatError("is empty, and no photo has its name; export it again, or remove it")
            return [Labels()]
        file = LabelFile(data, suffix, self.settings.encoding, partial(self.legends.class_list, source, photo))
        found = read_labels(file)
        if found and suffix == ".csv":
            self.legends.read_text(PurePosixPath(source))  # refuses names in another encoding
        # One tool wrote the whole file, so one photo shows how far its sizes can be trusted.
        if found and any(map(belies_its_size, found)):
            return [replace(labels, size_shows_turn=False) for labels in found]
        return found

    def _attach_metadata(self, source: str) -> None:
        for name, cells in metadata.read(self.legends.read_text(PurePosixPath(source))):
            photo = self._photos.called(name, source)
            if photo is None:
                self.problems.add(source, Kind.BOX, f"has a row for '{name}', which is not in the batch; correct it")
                continue
            known = self.attached[photo].metadata
            if any(known.setdefault(column, cell) != cell for column, cell in cells.items()):
                raise TubergradeError(f"has two different rows for {photo}; keep one")


def _required(photo: str | None) -> str:
    if photo is None:
        raise BadFileError("has no photo; add the photo, or give both the same name")
    return photo
