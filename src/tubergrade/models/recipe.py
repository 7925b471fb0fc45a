"""The settings that every trained variant has."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from tubergrade.core.settings import Count, Seed, Settings, Share
from tubergrade.models.registry import Kind


class Recipe(Settings):
    kind: ClassVar[Kind]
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

    @property
    def weight_files(self) -> dict[str, str]:
        """The files that it starts from, by their keys."""
        return {"weights": self.weights} if self.weights else {}

    def bare(self) -> Self:
        """The same network with nothing to download or read, for trained weights to be loaded into."""
        return self.model_copy(update={"pretrained": False, "weights": None})
