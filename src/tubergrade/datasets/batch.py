"""Read a batch's label files, and gather under each photo what belongs to it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.formats import masks, metadata, yolo
from tubergrade.datasets.formats.shapes import Labels
from tubergrade.datasets.formats.table import LabelFile, read_labels
from tubergrade.datasets.layout import CLASS_FILES, LABELMAP, METADATA, Photos, Role
from tubergrade.datasets.problems import BadFileError, Kind, Problems
from tubergrade.datasets.settings import BatchSettings

MAX_LABEL_MEGABYTES = 1024
_NOTES = ("readme", "license", "licence", "notes", "train.", "val.", "valid.", "test.", "trainval.")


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
        self._photos = Photos(source for source, role in roles.items() if role == Role.PHOTO)
        self._legends = {source.lower(): source for source, role in roles.items() if role == Role.LEGEND}
        self.class_names = cache(lambda source: yolo.read_names(folder / source, self._read_text))
        self._labelmap = cache(lambda source: masks.read_labelmap(self._read_text(folder / source)))
        for source, role in roles.items():
            with self.problems.about(source):
                self._attach(source, Role(role))
        for attachments in self.attached.values():
            self._prefer_people(attachments.labels)

    def legends(self, names: Sequence[str]) -> list[str]:
        return [source for lower, source in self._legends.items() if PurePosixPath(lower).name in names]

    def read_mask(self, source: str) -> masks.Mask:
        return masks.read(self.folder / source, self.labelmap_for(source))

    def labelmap_for(self, source: str) -> masks.Labelmap | None:
        legend = self._nearest_legend([LABELMAP], source)
        return self._labelmap(legend) if legend else None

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
        elif role is Role.LEGEND and PurePosixPath(source).name.lower() == METADATA:
            self._attach_metadata(source)
        elif role is Role.LITTER:
            self.problems.add(source, Kind.IGNORED, "litter that a program left behind")
        elif role is Role.OTHER:
            self.problems.add(source, Kind.IGNORED, "neither a photo nor a label file")

    def _attach_labels(self, source: str) -> None:
        beside = self._photos.beside(source)
        if beside is None and PurePosixPath(source).name.lower().startswith(_NOTES) and source.lower().endswith(".txt"):
            return self._attach(source, Role.OTHER)
        try:
            found = self._read_labels(source, beside)
        except TubergradeError:
            if beside:
                self.attached[beside].spoiled = source
            raise
        if found is None:
            return self._attach(source, Role.OTHER)
        if len(found) == 1 and (beside or not found[0].photo):
            # The stem outranks the name inside, which goes stale when files are renamed.
            self.attached[_required(beside)].labels[source] = found[0]
            return None
        for labels in found:
            photo = self._photos.called(str(labels.photo), source)
            if photo is None:
                self.problems.add(source, Kind.BOX, f"labels '{labels.photo}', which is not in the batch; add it")
            elif self.attached[photo].labels.setdefault(source, labels) is not labels:
                raise TubergradeError(f"lists {photo} twice; keep one entry for each photo")
        if not any(source in attachments.labels for attachments in self.attached.values()):
            _required(None)
        return None

    def _read_labels(self, source: str, photo: str | None) -> list[Labels] | None:
        """None for a JSON file that holds something other than labels."""
        path = self.folder / source
        if path.stat().st_size > MAX_LABEL_MEGABYTES << 20:
            raise BadFileError(f"is past the limit of {MAX_LABEL_MEGABYTES} MB for a label file; split it")
        data, suffix = path.read_bytes(), path.suffix.lower()
        if not data.removeprefix(b"\xef\xbb\xbf").strip():
            return [Labels([])]
        try:
            return read_labels(LabelFile(data, suffix, bool(photo), lambda: self._class_names_for(source, photo)))
        except KeyError as error:
            raise BadFileError(f"lacks {error}; save it again as COCO, CreateML or LabelMe JSON") from None
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError, OSError) as error:
            raise BadFileError(f"cannot be read ({error}); save it again from the labelling tool, as UTF-8") from None

    def _class_names_for(self, source: str, photo: str | None) -> dict[int, str]:
        legend = self._nearest_legend(CLASS_FILES, source) or self._nearest_legend(CLASS_FILES, photo or source)
        if legend is None:
            raise TubergradeError("has class numbers but no names; put a classes.txt or data.yaml beside or above it")
        return self.class_names(legend)

    def _attach_metadata(self, source: str) -> None:
        for name, cells in metadata.read(self._read_text(self.folder / source)):
            photo = self._photos.called(name, source)
            if photo is None:
                self.problems.add(source, Kind.BOX, f"has a row for '{name}', which is not in the batch; correct it")
                continue
            known = self.attached[photo].metadata
            if any(known.setdefault(column, cell) != cell for column, cell in cells.items()):
                raise TubergradeError(f"has two different rows for {photo}; keep one")

    def _nearest_legend(self, names: Sequence[str], source: str) -> str | None:
        candidates = (str(folder / name).lower() for folder in PurePosixPath(source).parents for name in names)
        return next((self._legends[candidate] for candidate in candidates if candidate in self._legends), None)

    def _read_text(self, path: Path) -> str:
        try:
            return path.read_text(self.settings.encoding)
        except UnicodeError:
            raise TubergradeError(
                f"{path.relative_to(self.folder)} is not {self.settings.encoding.removesuffix('-sig')} text; save it "
                "as UTF-8, or name the batch's `encoding` in params.yaml, as in "
                f"convert: batches: {{{self.folder.name}: {{encoding: gbk}}}}"
            ) from None


def _required(photo: str | None) -> str:
    if photo is None:
        raise BadFileError("has no photo; add the photo, or give both the same name")
    return photo
