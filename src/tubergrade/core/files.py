"""Hashes and JSON files, written the same way everywhere."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any


def hash_bytes(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def hash_value(value: Any) -> str:
    """The hash of anything that JSON can hold."""
    return hash_bytes(json.dumps(value, sort_keys=True).encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_text(path: Path, text: str) -> None:
    """Replace the file in one move, so that a reader or a crash never meets half of it."""
    path = path.resolve()  # so that a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    # The file may hold secrets, so its mode is copied before the text is written.
    with partial.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        if path.exists():
            shutil.copymode(path, partial)
        file.write(text)
    partial.replace(path)
