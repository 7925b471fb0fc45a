"""The params of matte."""

from typing import Annotated

from pydantic import Field

from tubergrade.core.settings import Settings


class MatteSettings(Settings):
    tuber_side: Annotated[int, Field(ge=32)] = 256
