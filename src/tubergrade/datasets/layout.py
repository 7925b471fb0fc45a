"""What each file of a batch is, and which photo it belongs to, judged by paths alone."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.formats.legends import MASK_LEGENDS, is_class_list
from tubergrade.datasets.formats.shapes import UPLOAD_PREFIX
from tubergrade.datasets.formats.table import LABEL_SUFFIXES

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".gif"}
PHOTO_SUFFIXES |= {".heic", ".heif", ".hif"}
METADATA = "metadata.csv"

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"}
_MASK_FOLDERS = {"masks", "mask", "segmentationclass", "segmentationclasspng"}
_LABEL_FOLDERS = {"labels", "label", "annotations", "annotation"}
_TRUTH_FOLDERS = {"groundtruth", "ground_truth", "ground-truth", "ground truth", "gt", "segmentation", "masks_machine"}
_INSTANCE_FOLDERS = {"segmentationobject", "instances"}
_ROLE_FOLDERS = {"images", "image", "img", "imgs", "photos", "jpegimages", "scribbles"}
_ROLE_FOLDERS |= _MASK_FOLDERS | _LABEL_FOLDERS | _TRUTH_FOLDERS | _INSTANCE_FOLDERS
_ROLE_ENDING = re.compile(r"[_.-](mask|scribbles)$", re.IGNORECASE)


class Role(StrEnum):
    PHOTO = "photo"
    LABELS = "labels"
    MASK = "mask"
    INSTANCES = "instances"
    SCRIBBLES = "scribbles"
    LEGEND = "legend"  # class names, mask colours or metadata
    OTHER = "other"
    LITTER = "litter"


def list_files(folder: Path) -> list[str]:
    walk = os.walk(folder)
    return sorted(Path(parent, name).relative_to(folder).as_posix() for parent, _, names in walk for name in names)


def is_litter(source: str) -> bool:
    parts = source.lower().split("/")
    is_temporary = parts[-1].endswith((".cache", "~")) or parts[-1].startswith("~$")
    return is_temporary or any(part.startswith(".") or part in _LITTER for part in parts)


def roles_of(sources: Iterable[str]) -> dict[str, Role]:
    roles = {source: _role(PurePosixPath(source)) for source in sources}
    # A PNG under labels/ is a mask only if it has a photo elsewhere; some people keep the photos themselves there.
    photos = [PurePosixPath(source) for source, role in roles.items() if role is Role.PHOTO]
    pngs = [photo for photo in photos if photo.suffix.lower() == ".png"]
    among_labels = {png for png in pngs if _folders(png) & _LABEL_FOLDERS}
    elsewhere = {_place(photo) for photo in photos if not _folders(photo) & _LABEL_FOLDERS}
    masks = {png for png in among_labels if _place(png) in elsewhere}
    # groundtruth/ may lie beside a folder of any name, such as test/.
    stems = {photo.stem for photo in photos if not _folders(photo) & _TRUTH_FOLDERS}
    masks |= {png for png in pngs if _folders(png) & _TRUTH_FOLDERS and png.stem in stems}
    return roles | {str(png): Role.MASK for png in masks}


def _role(path: PurePosixPath) -> Role:
    name, suffix, folders = path.name.lower(), path.suffix.lower(), _folders(path)
    if is_litter(str(path)):
        return Role.LITTER
    if name in (*MASK_LEGENDS, METADATA) or is_class_list(name):
        return Role.LEGEND
    if suffix in LABEL_SUFFIXES:
        return Role.OTHER if "imagesets" in folders else Role.LABELS
    if suffix not in PHOTO_SUFFIXES:
        return Role.OTHER
    ending = _ROLE_ENDING.search(path.stem)
    word = ending[1].lower() if ending else None
    if word == "scribbles" or "scribbles" in folders:
        return Role.SCRIBBLES
    # A folder that holds both images/ and masks/ may itself be called masks.
    nearest = next((part.lower() for part in reversed(path.parent.parts) if part.lower() in _ROLE_FOLDERS), None)
    if nearest in _INSTANCE_FOLDERS:
        return Role.INSTANCES
    return Role.MASK if word == "mask" or nearest in _MASK_FOLDERS else Role.PHOTO


def _folders(path: PurePosixPath) -> set[str]:
    return {part.lower() for part in path.parent.parts}


def _normal(text: str) -> str:
    # macOS stores accents apart from their letters.
    return unicodedata.normalize("NFC", text)


def place_of(path: PurePosixPath) -> tuple[str, ...]:
    """What the folders of `train/images/a.jpg` and `train/labels/b.txt` have in common."""
    return tuple(part for part in path.parent.parts if part.lower() not in _ROLE_FOLDERS)


def _place(path: PurePosixPath) -> tuple[tuple[str, ...], str]:
    return place_of(path), _normal(path.stem)


def _as_uploaded(name: str) -> str:
    """What a name has in common with the one that Label Studio gives the file."""
    return re.sub(r"[^\w.-]", "", _normal(unquote(name)).replace(" ", "_")).casefold()


class AmbiguousPhotoError(TubergradeError):
    def __init__(self, photos: Iterable[PurePosixPath]) -> None:
        names = " and ".join(sorted(map(str, photos)))
        super().__init__(f"could belong to {names}; rename or remove photos until one is left")


class Photos:
    """A batch's photos, indexed to find the one that a label belongs to."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._named: dict[str, list[PurePosixPath]] = defaultdict(list)
        self._placed: dict[tuple[tuple[str, ...], str], list[PurePosixPath]] = defaultdict(list)
        self._uploaded: dict[str, list[PurePosixPath]] = defaultdict(list)
        for photo in map(PurePosixPath, sources):
            for name in (photo.stem, photo.name):
                self._named[_normal(name).casefold()].append(photo)
                self._placed[place_of(photo), _normal(name).casefold()].append(photo)
                self._uploaded[_as_uploaded(name)].append(photo)
        self._places = {place for place, _ in self._placed}

    def beside(self, label: str) -> str | None:
        """The photo with this label file's stem."""
        path = PurePosixPath(label)
        place, stem = _place(path)
        stem = _ROLE_ENDING.sub("", stem) if path.suffix.lower() in PHOTO_SUFFIXES else stem
        # A label among other photos has lost its own: a namesake in another folder is not it.
        among_photos = place in self._places
        found = self._placed.get((place, stem.casefold())) if among_photos else self._named.get(stem.casefold())
        exact = [photo for photo in found or [] if stem in (_normal(photo.stem), _normal(photo.name))]
        return _nearest(exact or found or self._before_upload(stem), path)

    def called(self, name: str, label: str) -> str | None:
        """The photo that a label file names. The name is only compared, never opened."""
        wanted = PurePosixPath(_normal(name.replace("\\", "/")).casefold())
        found = self._named.get(wanted.name) or self._named.get(wanted.stem) or self._before_upload(wanted.name)
        tails = [_shared(wanted.parts[::-1], _normal(str(photo)).casefold().split("/")[::-1]) for photo in found]
        best = [photo for photo, tail in zip(found, tails, strict=True) if tail == max(tails)]
        return _nearest(best, PurePosixPath(label))

    def _before_upload(self, name: str) -> list[PurePosixPath]:
        original, prefixes = UPLOAD_PREFIX.subn("", name)
        return self._uploaded.get(_as_uploaded(original), []) if prefixes else []


def _shared(first: Iterable[str], second: Iterable[str]) -> int:
    return len(list(takewhile(bool, map(eq, first, second, strict=False))))


def _nearest(photos: list[PurePosixPath], label: PurePosixPath) -> str | None:
    if len(photos) < 2:
        return str(photos[0]) if photos else None
    # annotations/instances_val.json means val/a.jpg, and xml/day1/a.xml means jpg/day1/a.jpg.
    words = {*label.parent.parts, *re.split(r"[_.-]", label.stem)}

    def closeness(photo: PurePosixPath) -> tuple[int, int, bool]:
        folders = photo.parent.parts
        return _shared(folders, label.parent.parts), len(words.intersection(folders)), photo.parent == label.parent

    best = max(map(closeness, photos))
    closest = [photo for photo in photos if closeness(photo) == best]
    if len(closest) > 1:
        raise AmbiguousPhotoError(closest)
    return str(closest[0])
