"""The photos to grade, and which of them show the same tuber."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import distinct_stems, fold, named_group
from tubergrade.datasets.formats import metadata
from tubergrade.datasets.layout import METADATA, Photos, Role, list_files, roles_of


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # in the records
    stem: str  # of the files that are written for it
    group: str | None = None  # what it shares with the other photos of its tuber


def find_photos(inputs: Sequence[Path], passed_over: Path | None = None) -> list[Photo]:
    """Each file, and the photos in each folder but for one inside it. Names are as short as leaves them distinct."""
    names: dict[Path, str] = {}
    for given in inputs:
        if given.is_dir():
            skipped = f"{Path(os.path.relpath(passed_over, given)).as_posix()}/" if passed_over else ()
            roles = roles_of(source for source in list_files(given) if not source.startswith(skipped))
            names |= {given.absolute() / source: source for source, role in roles.items() if role is Role.PHOTO}
        elif given.exists():
            names[given.absolute()] = given.name
        else:
            raise TubergradeError(f"{given} does not exist; name photos, folders of them, or a video")
    if not names:
        raise TubergradeError(f"no photo was found in {', '.join(map(str, inputs))}")
    uses = Counter(names.values())
    named = zip(names.items(), distinct_stems(names.values()), strict=True)
    return [Photo(path, name if uses[name] == 1 else path.as_posix(), stem) for (path, name), stem in named]


def by_pattern(photos: Sequence[Photo], pattern: str) -> list[Photo]:
    groups = (named_group(pattern, photo.name) for photo in photos)
    return _grouped(photos, ["/".join(map(str, own or ())) for own in groups], f"--group-pattern '{pattern}'")


def by_column(photos: Sequence[Photo], column: str, inputs: Sequence[Path]) -> list[Photo]:
    """From each `metadata.csv` in the folders that were named, or beside the files."""
    folders = {folder for photo in photos for folder in photo.path.parents}
    tops = {given.absolute() if given.is_dir() else given.absolute().parent for given in inputs}
    tables = [folder / METADATA for folder in sorted(folders) if tops & {folder, *folder.parents}]
    values: dict[str | None, str] = {}
    for table in filter(Path.exists, tables):
        below = Photos(photo.path.as_posix() for photo in photos if table.parent in photo.path.parents)
        try:
            for name, cells in metadata.read(table.read_text("utf-8-sig")):
                photo, value = below.called(name, table.as_posix()), fold(cells.get(fold(column), ""))
                if photo and value and values.setdefault(photo, value) != value:
                    raise TubergradeError(f"has two different rows for {name}; keep one")
        except UnicodeError:
            raise TubergradeError(f"{table} is not UTF-8 text; save it as CSV UTF-8") from None
        except TubergradeError as error:
            raise TubergradeError(f"{table} {error}") from None
    groups = [values.get(photo.path.as_posix()) for photo in photos]
    return _grouped(photos, groups, f"--group-column '{column}' of {METADATA}")


def _grouped(photos: Sequence[Photo], groups: Sequence[str | None], asked: str) -> list[Photo]:
    """Each tuber's photos follow one another. One that is tied to no other is an ordinary photo."""
    if not any(groups):
        raise TubergradeError(f"{asked} fits no photo, so it would join nothing; correct it")
    members: dict[str | Path, list[Photo]] = defaultdict(list)
    for photo, group in zip(photos, groups, strict=True):
        members[group or photo.path].append(photo)
    return [replace(p, group=str(group)) if len(own) > 1 else p for group, own in members.items() for p in own]
