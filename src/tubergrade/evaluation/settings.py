"""The params of promote."""

from typing import Annotated

from pydantic import Field

from tubergrade.core.settings import Settings, Share


class GateSettings(Settings):
    tolerance: Share = 0.01  # a lower score still counts as no worse if its whole interval is within this
    max_recall_drop: Share = 0.1
    max_ms: Annotated[float, Field(gt=0)] | None = None  # to find the tubers in a photo and measure one
