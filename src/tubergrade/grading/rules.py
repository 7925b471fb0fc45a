"""The rules that turn a tuber's class and damage into a grade. They are data, and changing them retrains nothing."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tubergrade.names import fold
from tubergrade.settings import Settings, Share

Grade = Literal["pass", "review", "downgrade", "reject"]
GRADES: tuple[Grade, ...] = ("pass", "review", "downgrade", "reject")  # best first
_WORTH_NAMING = 0.1  # of a tuber's damage


class Tolerances(Settings):
    """The largest share of a lot's tubers that may have each grade."""

    downgrade: Share = 0.10
    reject: Share = 0.02


class Rules(Settings):
    sound: list[str] = Field(default=["health", "healthy", "sound", "fresh", "tuber", "potato"])
    reject_words: list[str] = Field(default=["rot", "rotten", "rotted", "rotting"])
    downgrade_above: Share = 0.05
    reject_above: Share = 0.10
    reject_spot_above: Share = 0.01
    min_certainty: Share = 0.5
    mm_per_pixel: Annotated[float, Field(gt=0)] | None = None
    lot: Tolerances = Field(default_factory=Tolerances)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.downgrade_above > self.reject_above:
            raise ValueError("downgrade_above must not be more than reject_above")
        return self

    def judge(self, label: str, shares: Mapping[str, float], doubt: str | None) -> tuple[Grade, str]:
        """The grade and its reason in words. `shares` is by kind of defect; a doubt keeps a tuber from passing."""
        damage = sum(shares.values())
        kinds = sorted((kind for kind in shares if shares[kind]), key=lambda kind: -shares[kind])
        named = kinds[:1] + [kind for kind in kinds[1:] if shares[kind] >= _WORTH_NAMING * damage]
        covering = f"{' and '.join(named)} cover{'s' * (len(named) == 1)} {damage:.1%}"
        if self._rejects(label):
            return "reject", f"its class is {label}"
        if damage > self.reject_above:
            return "reject", f"{covering}, limit {100 * self.reject_above:g}%"
        for kind in kinds:
            if self._rejects(kind) and shares[kind] > self.reject_spot_above:
                return "reject", f"{kind} covers {shares[kind]:.1%}, limit {100 * self.reject_spot_above:g}%"
        if damage > self.downgrade_above:
            return "downgrade", f"{covering}, limit {100 * self.downgrade_above:g}%"
        if fold(label) not in map(fold, self.sound):
            return "downgrade", f"its class is {label}"
        if doubt:
            return "review", doubt
        return "pass", f"{covering}, within {100 * self.downgrade_above:g}%" if kinds else "sound"

    def _rejects(self, name: str) -> bool:
        """By whole words: `dry_rot` is rot, and `carrot` is not."""
        words = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name)
        return any(f" {fold(word)} " in f" {fold(words)} " or fold(word) == fold(name) for word in self.reject_words)
