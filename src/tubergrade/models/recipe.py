"""The settings that every trained variant has."""

import difflib
from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field

from tubergrade.core.settings import Count, Seed, Settings, Share


class Recipe(Settings):
    model: str
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    pretrained: bool = True
    weights: str | None = None
    start_from: Count | None = None  # a promoted version, whose weights it trains on from
    freeze: bool = True  # the costliest parts of a pretrained timm backbone
    image_size: Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
    epochs: Count
    batch_size: Annotated[int, Field(ge=2)] = 16
    optimizer: Literal["SGD", "AdamW"] = "AdamW"
    lr: Annotated[float, Field(gt=0)] = 0.002
    momentum: Annotated[Share, Field(lt=1)] = 0.9
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    seed: Seed = 0
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"

    @property
    def freezes(self) -> bool:
        return self.freeze and self.model.startswith("timm-") and (self.pretrained or self.weights is not None)

    def bare(self) -> Self:
        """The same network with nothing to download or read, for trained weights to be loaded into."""
        return self.model_copy(update={"pretrained": False, "weights": None})


def known_model(name: str, names: Collection[str]) -> str:
    if name not in names:
        prefixed = [own for own in names if own.endswith(f":{name}")]
        closest = (prefixed or difflib.get_close_matches(name, names, 1, 0))[0]
        raise ValueError(f"no model is called '{name}'; the closest is '{closest}', and `tubergrade models` lists all")
    return name
