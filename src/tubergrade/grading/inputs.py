"""What a lot was given as: its photos, and all else that may show tubers and cannot be judged."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import distinct_stems
from tubergrade.core.wording import some_of
from tubergrade.datasets.layout import PHOTO_SUFFIXES, AmbiguousPhotoError, Photos, Role, is_litter, roles_of
from tubergrade.grading.out_folder import written_by_grade
from tubergrade.grading.video.source import VIDEO_SUFFIXES

_RAW_SUFFIXES = {".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".dng", ".orf", ".rw2", ".raf", ".pef", ".srw", ".raw"}
_ARCHIVE_SUFFIXES = {".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"}
# Notes, tables and cameras' sidecars, which show no tuber.
_NOTE_SUFFIXES = {".md", ".rst", ".log", ".html", ".csv", ".tsv", ".xlsx", ".jsonl", ".yaml", ".yml", ".toml", ".ini"}
_NOTE_SUFFIXES |= {".txt", ".xml", ".json", ".data", ".names", ".pbtxt", ".dvc", ".xmp", ".aae", ".pp3", ".thm", ".ctg"}
_NOTE_SUFFIXES |= {".doc", ".docx", ".odt", ".rtf", ".xls", ".ods", ".mrk"}
_NOTE_NAMES = {"license", "licence", "readme", "notice", "copying", "icon\r"}
_PROGRAMS_FOLDERS = (
    ".thumb",
    ".trash",
    ".cache",
    ".git",
    ".dvc",
    ".tubergrade",
    ".ipynb",
    ".picasa",
    ".appledouble",
    ".@",
)
_DRAWINGS = (Role.MASK, Role.INSTANCES, Role.SCRIBBLES)


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # in the records
    stem: str  # of the files that are written for it
    group: str | None = None  # what it shares with the other photos of its tuber


@dataclass(frozen=True)
class LotInputs:
    name: str
    photos: list[Photo]
    not_judged: dict[str, str]  # each with why


def find_inputs(inputs: Sequence[Path]) -> LotInputs:
    """Gather each file, and all that lies in each folder. Names are as short as leaves them distinct."""
    names: dict[Path, str] = {}
    faults: dict[Path, str] = {}
    for given in inputs:
        if not given.exists():
            raise TubergradeError(f"{given} does not exist; name photos, folders of them, or a video")
        if not given.is_dir():
            names[given.absolute()] = given.name
            continue
        for source, fault in _contents(given, inputs):
            names[given.absolute() / source] = source
            if fault:
                faults[given.absolute() / source] = fault

    uses = Counter(names.values())
    distinct = {path: name if uses[name] == 1 else path.as_posix() for path, name in names.items()}
    not_judged = {distinct[path]: fault for path, fault in faults.items()}
    paths = [path for path in names if path not in faults]
    if not paths:
        others = "".join(f"; {name} {fault}" for name, fault in list(not_judged.items())[:3])
        raise TubergradeError(f"no photo was found in {', '.join(map(str, inputs))}{others}")
    stems = distinct_stems(names[path] for path in paths)
    photos = [Photo(path, distinct[path], stem) for path, stem in zip(paths, stems, strict=True)]
    return LotInputs(some_of([given.resolve().name for given in inputs]), photos, not_judged)


def _contents(folder: Path, inputs: Sequence[Path]) -> Iterator[tuple[str, str | None]]:
    """Give each photo in a folder, and each other thing with why it is not judged. Litter and labels are left out."""
    sources, closed = _walk(folder, inputs)
    yield from ((source, fault) for source, fault in closed.items() if not is_litter(source))
    earlier_results = written_by_grade(sources)
    roles = roles_of(source for source in sources if not source.startswith(earlier_results))
    photos = Photos(source for source, role in roles.items() if role is Role.PHOTO)
    for source, role in roles.items():
        if role is Role.PHOTO:
            yield source, None if (folder / source).is_file() else "is a broken link, or no ordinary file"
        elif role in _DRAWINGS and not _has_photo(source, photos):
            yield source, "is named like a mask, and has no photo; if it is a photo, rename it"
        elif role is Role.OTHER and (fault := _why_not_judged(PurePosixPath(source))):
            yield source, fault
        elif role is Role.LITTER and _is_a_hidden_photo(PurePosixPath(source)):
            yield source, "lies in a hidden folder; rename the folder, or move it out of the lot"
        elif source.endswith(".icloud"):
            yield source, "stands for a file that is still in iCloud; download it"


def _walk(folder: Path, inputs: Sequence[Path]) -> tuple[list[str], dict[str, str]]:
    """List a folder's files, and the folders in it that were not entered."""
    tops = [given.resolve() for given in inputs]
    sources, closed = [], {}

    def refused(error: OSError) -> None:
        closed[Path(error.filename).relative_to(folder).as_posix()] = f"cannot be opened: {error.strerror}"

    for parent, folders, files in os.walk(folder, onerror=refused):
        within = Path(parent).relative_to(folder)
        sources += [(within / name).as_posix() for name in files]
        for name in folders:
            path = Path(parent, name)
            if path.is_symlink() and not any(map(path.resolve().is_relative_to, tops)):
                closed[(within / name).as_posix()] = "is a link to another folder; name it as one more input"
    return sorted(sources), closed


def _is_a_hidden_photo(path: PurePosixPath) -> bool:
    """Whether it is litter only for a folder's leading dot, and no program is known to keep copies in that folder."""
    folders = [name.lower() for name in path.parent.parts]
    if path.suffix.lower() not in PHOTO_SUFFIXES or any(name.startswith(_PROGRAMS_FOLDERS) for name in folders):
        return False
    return not is_litter("/".join([*(name.lstrip(".") for name in folders), path.name]))


def _has_photo(drawing: str, photos: Photos) -> bool:
    try:
        return photos.beside(drawing) is not None
    except AmbiguousPhotoError:
        return True


def _why_not_judged(path: PurePosixPath) -> str | None:
    suffix = path.suffix.lower()
    if suffix in _NOTE_SUFFIXES or path.name.lower() in _NOTE_NAMES:
        return None
    if suffix in _RAW_SUFFIXES:
        return "is a camera's raw file; export it as JPEG"
    if suffix in VIDEO_SUFFIXES:
        return "is a video; grade it on its own"
    if suffix in _ARCHIVE_SUFFIXES:
        return "is an archive; unpack it"
    return "is not named like a photo; move it out of the lot, or rename it if it is one"
