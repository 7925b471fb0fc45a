"""Decode every photo of a batch in full, and list every file."""

from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from tubergrade.core.files import hash_bytes, hash_file, hash_value
from tubergrade.core.images import Array, BadImageError, decode, shrink, size_of
from tubergrade.core.parallel import Remember, each
from tubergrade.datasets.layout import Role, list_files, roles_of

FILES, THUMBNAILS = "files.csv", "thumbnails.bin"
THUMBNAIL = (48, 48, 3)


@dataclass
class File:
    """A row of the manifest. From `pixels` on, the columns are filled for photos that decode."""

    source: str
    role: str
    hash: str = ""
    fault: str = ""
    pixels: str = ""
    width: int = 0
    height: int = 0
    orientation: int = 0
    brightness: float = 0
    sharpness: float = 0


def ingest_batch(batch: Path, out: Path, remember: Remember) -> pd.DataFrame:
    """Write the manifest, and a thumbnail of each good photo in the manifest's order."""
    files = {source: File(source, role) for source, role in roles_of(list_files(batch)).items()}
    hashed = [file for file in files.values() if file.role != Role.LITTER]
    for file, its_hash in zip(hashed, each(hash_file, [batch / file.source for file in hashed]), strict=True):
        file.hash = its_hash
    photos = [(hash_value([file.source, file.hash]), file) for file in hashed if file.role == Role.PHOTO]
    with (out / THUMBNAILS).open("wb") as thumbnails:
        for file, thumbnail in remember(partial(_inspect, batch), photos):
            files[file.source] = file
            thumbnails.write(thumbnail)
    table = pd.DataFrame(map(vars, files.values()), columns=[column.name for column in fields(File)])
    table.to_csv(out / FILES, index=False, lineterminator="\n")
    return table


def _inspect(batch: Path, file: File) -> tuple[File, bytes]:
    """A photo's row, filled in, and its thumbnail."""
    try:
        rgb, file.orientation = decode(batch / file.source)
    except BadImageError as error:
        file.fault = error.reason
        return file, b""
    file.width, file.height = size_of(rgb)
    file.pixels = hash_bytes(f"{rgb.shape}{hash_bytes(rgb.data)}".encode())
    small = shrink(rgb, 384)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    file.brightness = round(cv2.mean(grey)[0], 1)
    file.sharpness = round(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item(), 1)
    return file, cv2.resize(small, THUMBNAIL[:2], interpolation=cv2.INTER_AREA).tobytes()


def read_files(folder: Path) -> list[File]:
    text = dict.fromkeys(("source", "role", "hash", "fault", "pixels"), str)
    return [File(*row) for row in pd.read_csv(folder / FILES, dtype=text, na_filter=False).itertuples(index=False)]


def read_thumbnails(folder: Path) -> dict[str, Array]:
    """By the hash of the photo's pixels; mapped from disk, not loaded."""
    hashes = [file.pixels for file in read_files(folder) if file.pixels]
    if not hashes:
        return {}
    mapped = np.memmap(folder / THUMBNAILS, np.uint8, "r", shape=(len(hashes), *THUMBNAIL))
    return dict(zip(hashes, np.asarray(mapped), strict=True))
