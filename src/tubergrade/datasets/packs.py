"""Pictures in a few zip files, since DVC pays for each file that it hashes, stores and pushes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from tubergrade.core.samples import Sample, read_samples


def write_pack(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    """Store files by their names, with no time, so that the same files give the same bytes."""
    with ZipFile(path, "w") as pack:
        for name, content in members:
            pack.writestr(ZipInfo(name), content)


def pack_folder(folder: Path, path: Path) -> None:
    files = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    write_pack(path, ((name, (folder / name).read_bytes()) for name in files))


def unpack_samples(listing: Path, packs: Path, into: Path, limit: int | None = None) -> list[Sample]:
    """Read samples whose pictures are packed, and write those out as files.

    Args:
        listing: The folder with `samples.jsonl`.
        packs: The folder with the zip files.
        into: Where the pictures go.
        limit: How many samples to read, if not all.
    """
    samples = read_samples(listing, into, limit)
    samples = [replace(sample, mask=sample.mask and into / sample.mask.relative_to(listing)) for sample in samples]
    wanted = {path.relative_to(into).as_posix() for path in files_of(samples)}
    for path in packs.glob("*.zip"):
        with ZipFile(path) as pack:
            pack.extractall(into, wanted.intersection(pack.namelist()))
    return samples


def files_of(samples: Sequence[Sample]) -> list[Path]:
    """List their images and masks, each once."""
    return list(dict.fromkeys(path for sample in samples for path in (sample.image, sample.mask) if path))
