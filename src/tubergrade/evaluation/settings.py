"""The params of promote."""

from typing import Annotated

from pydantic import Field

from tubergrade.core.settings import Settings, Share


class GateSettings(Settings):
    tolerance: Share = 0.01  # a lower score still counts as no worse if its whole interval is within this
    max_drop: Share = 0.05  # of any figure of the whole model, even within noise
    max_recall_drop: Share = 0.1  # of any class's recall, and of any kind of defect's IoU
    min_first_map: Share = 0.1
    max_first_miscount: Annotated[float, Field(ge=1)] = 3  # records for each true tuber, or the other way round
    max_ms: Annotated[float, Field(gt=0)] | None = None  # to find the tubers in a photo and measure one
