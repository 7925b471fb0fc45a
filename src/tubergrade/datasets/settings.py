"""The params of convert, split and augment."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tubergrade.core.names import fold
from tubergrade.core.settings import Count, Seed, Settings, Share

Copy = Literal["brightness", "contrast", "flip", "blur"]


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is no text encoding; try utf-8, gbk, cp1252 or utf-16") from None
    # This one also reads a file that starts with a byte-order mark.
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def checked_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if not groups:
        raise ValueError(r"put the part that names the group in parentheses, as in 'tuber(\d+)_'")
    return pattern


def _distinct(names: list[str]) -> list[str]:
    if len({fold(name) for name in names} - {""}) != len(names):
        raise ValueError("names must not be empty, and must differ in more than case and spaces")
    return names


Names = Annotated[list[str], AfterValidator(_distinct)]


class BatchSettings(Settings):
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8-sig"
    drawn_on: Literal["upright", "stored"] = "upright"
    binary_masks: Literal["tuber", "defect", "background"] | None = None
    all_spots_drawn: bool = False


class ConvertSettings(Settings):
    classes: Names = Field(default_factory=list)
    defects: Annotated[Names, Field(max_length=250)] = Field(default_factory=list)
    surface: Names = Field(default_factory=lambda: ["sound", "tuber", "potato", "health", "healthy"])
    aliases: dict[str, str] = Field(default_factory=dict)
    max_set_aside: Share = 0.05
    batches: dict[str, BatchSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _aliases_lead_somewhere(self) -> Self:
        known = {fold(name) for name in (*self.classes, *self.defects, *self.surface, "background")}
        for alias, name in self.aliases.items():
            if self.classes and fold(name) not in known:
                raise ValueError(f"aliases: '{alias}' points to '{name}', which is not in classes, defects or surface")
        return self

    def batch(self, name: str) -> BatchSettings:
        return self.batches.get(name, BatchSettings())


class SplitSettings(Settings):
    seed: Seed = 0
    shares: Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=3, max_length=3)] = Field(
        default_factory=lambda: [3.0, 1.0, 1.0]
    )
    group_pattern: Annotated[str, AfterValidator(checked_pattern)] | None = None
    group_column: str | None = None
    trust_folders: bool = False

    def grouping(self) -> str:
        """Describe the settings that decide which photos belong together, or give "" if none is set."""
        chosen = {key: getattr(self, key) for key in ("group_pattern", "group_column", "trust_folders")}
        return " ".join(f"{key}={value}" for key, value in chosen.items() if value)


class AugmentSettings(Settings):
    seed: Seed = 0
    copies: list[Copy] = Field(default=["brightness", "contrast", "flip", "blur"])
    photo_side: Count = 640
    tuber_side: Count = 320


class SceneSettings(Settings):
    count: Annotated[int, Field(ge=0, le=100_000)] = 0
    seed: Seed = 0
