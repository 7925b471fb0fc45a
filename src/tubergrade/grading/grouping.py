"""Which photos show the same tuber."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold
from tubergrade.datasets.formats import metadata
from tubergrade.datasets.layout import METADATA, Photos
from tubergrade.grading.inputs import Photo


@dataclass(frozen=True)
class _Group:
    """A name holds only within one folder, since every crate has its own first tuber."""

    folder: Path
    name: str


def by_pattern(photos: Sequence[Photo], pattern: str) -> list[Photo]:
    """Join the photos in whose names the pattern's parentheses catch the same text."""
    return _grouped(photos, [_caught(pattern, photo) for photo in photos], f"--group-pattern '{pattern}'")


def by_column(photos: Sequence[Photo], column: str, inputs: Sequence[Path]) -> list[Photo]:
    """Join the photos that share a value in one `metadata.csv`, in the folders that were named or beside the files."""
    folders = {folder for photo in photos for folder in photo.path.parents}
    tops = {given.absolute() if given.is_dir() else given.absolute().parent for given in inputs}
    tables = [folder / METADATA for folder in sorted(folders) if tops & {folder, *folder.parents}]
    groups: dict[str, _Group] = {}
    for table in filter(Path.exists, tables):
        below = Photos(photo.path.as_posix() for photo in photos if table.parent in photo.path.parents)
        try:
            for name, cells in metadata.read(table.read_text("utf-8-sig")):
                photo = below.called(name, table.as_posix())
                group = _Group(table.parent, fold(cells.get(fold(column), "")))
                if photo and group.name and groups.setdefault(photo, group).name != group.name:
                    raise TubergradeError(f"has two different rows for {name}; keep one")
        except UnicodeError:
            raise TubergradeError(f"{table} is not UTF-8 text; save it as CSV UTF-8") from None
        except TubergradeError as error:
            raise TubergradeError(f"{table} {error}") from None
    asked = f"--group-column '{column}' of {METADATA}"
    return _grouped(photos, [groups.get(photo.path.as_posix()) for photo in photos], asked)


def _caught(pattern: str, photo: Photo) -> _Group | None:
    """Try the file's name, and then its path. The group holds in the folder where the match begins."""
    for text in (PurePosixPath(photo.name).name, photo.name):
        if match := re.search(pattern, text):
            levels_up = text.count("/", match.start())
            return _Group(photo.path.parents[levels_up], "/".join(map(str, match.groups())))
    return None


def _grouped(photos: Sequence[Photo], groups: Sequence[_Group | None], asked: str) -> list[Photo]:
    """Put each tuber's photos one after another. One that is tied to no other stays an ordinary photo."""
    if not any(groups):
        raise TubergradeError(f"{asked} fits no photo, so it would join nothing; correct it")
    members: dict[_Group | Photo, list[Photo]] = defaultdict(list)
    for photo, group in zip(photos, groups, strict=True):
        members[group or photo].append(photo)
    namesakes = Counter(group.name for group in members if isinstance(group, _Group))
    outermost = os.path.commonpath([group.folder for group in groups if group])

    ordered = []
    for tuber, views in members.items():
        if isinstance(tuber, Photo) or len(views) == 1:
            ordered += views
            continue
        crate = tuber.folder.relative_to(outermost).parts if namesakes[tuber.name] > 1 else ()
        ordered += [replace(view, group="/".join([*crate, tuber.name])) for view in views]
    return ordered
