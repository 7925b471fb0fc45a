"""The recipes that a new workspace can start with."""

from pathlib import Path
from typing import Any

from tubergrade.core.yaml_files import read_yaml


def profile_file(profile: str) -> Path:
    return Path(__file__).parents[1] / "templates" / "profiles" / f"{profile}.yaml"


def recipes_of(profile: str) -> dict[str, dict[str, Any]]:
    """Give the keys of a profile's one detector and of its one segmenter."""
    sections = read_yaml(profile_file(profile))
    return {kind: next(iter(sections[f"train_{kind}"].values())) for kind in ("detector", "segmenter")}
