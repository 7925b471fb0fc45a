"""Names as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

STUDIED = "~"  # in the name of a training that a study asks for, and in no variant's or batch's


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """What `Rot`, ` rot ` and `ROT` have in common."""
    return tidy(name).casefold()


def named_group(pattern: str, path: str) -> tuple[str, ...] | None:
    """What the pattern's parentheses catch in the file's name or, failing that, in its path."""
    match = re.search(pattern, PurePath(path).name) or re.search(pattern, path)
    return match.groups() if match else None


def distinct_stems(paths: Iterable[str]) -> list[str]:
    """Each path's stem, for files in one folder: a stem that is taken gets `~2`, `~3` and so on."""
    stems: dict[str, str] = {}
    copies: Counter[str] = Counter()
    for path in paths:
        stem = original = PurePath(path).stem
        while fold(stem) in stems:
            copies[original] += 1
            stem = f"{original}~{copies[original] + 1}"
        stems[fold(stem)] = stem
    return list(stems.values())
