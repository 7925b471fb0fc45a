"""The rules that turn a tuber's class and damage into a grade. They are data, and changing them retrains nothing."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold
from tubergrade.core.settings import Settings, Share

Grade = Literal["pass", "review", "downgrade", "reject"]
GRADES: tuple[Grade, ...] = ("pass", "review", "downgrade", "reject")  # best first
_WORTH_NAMING = 0.1  # of a tuber's damage


class Tolerances(Settings):
    """The largest share of a lot's tubers that may have each grade."""

    downgrade: Share = 0.10
    reject: Share = 0.02


class Limits(Settings):
    """The share of the visible surface that one kind of defect may cover."""

    downgrade_above: Share = 1.0
    reject_above: Share = 1.0


class Rules(Settings):
    sound: list[str] = Field(default=["health", "healthy", "sound", "fresh", "tuber", "potato"])
    reject_words: list[str] = Field(default=["rot", "rotten", "rotted", "rotting"])
    classes: dict[str, Grade] = Field(default_factory=dict)  # the best grade of each, whatever the two lists say
    downgrade_above: Share = 0.05
    reject_above: Share = 0.10
    reject_spot_above: Share = 0.01
    defects: dict[str, Limits] = Field(default_factory=dict)
    min_certainty: Share = 0.5
    mm_per_pixel: Annotated[float, Field(gt=0)] | None = None
    lot: Tolerances = Field(default_factory=Tolerances)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.downgrade_above > self.reject_above:
            raise ValueError("downgrade_above must not be more than reject_above")
        return self

    def require_known(self, classes: Sequence[str], defects: Sequence[str]) -> None:
        """A limit under a misspelt name would hold for nothing."""
        for key, known in (("classes", classes), ("defects", defects)):
            for name in getattr(self, key):
                if fold(name) not in map(fold, known):
                    has = ", ".join(known) or "none"
                    raise TubergradeError(
                        f"the rules name '{name}' under {key}, but the model's are: {has}; correct it"
                    )

    def judge(self, label: str, shares: Mapping[str, float], doubt: str | None) -> tuple[Grade, str]:
        """The grade and its reason in words. `shares` is by kind of defect; a doubt keeps a tuber from passing."""
        damage = sum(shares.values())
        kinds = sorted((kind for kind in shares if shares[kind]), key=lambda kind: -shares[kind])
        named = kinds[:1] + [kind for kind in kinds[1:] if shares[kind] >= _WORTH_NAMING * damage]
        covering = f"{' and '.join(named)} cover{'s' * (len(named) == 1)}"
        measures = [(covering, damage, Limits(downgrade_above=self.downgrade_above, reject_above=self.reject_above))]
        measures += [(f"{kind} covers", shares[kind], self._limits_of(kind)) for kind in kinds]

        # Of equally bad findings, the first is the reason.
        by_class = self._best(label), f"its class is {label}"
        findings = [by_class] if by_class[0] == "reject" else []
        for words, share, limits in measures:
            if share > limits.reject_above:
                findings.append(("reject", f"{words} {share:.1%}, limit {100 * limits.reject_above:g}%"))
            elif share > limits.downgrade_above:
                findings.append(("downgrade", f"{words} {share:.1%}, limit {100 * limits.downgrade_above:g}%"))
        within = f"{covering} {damage:.1%}, within {100 * self.downgrade_above:g}%" if round(damage, 3) else "sound"
        findings += [("review", doubt) if doubt else ("pass", within), by_class]
        return max(findings, key=lambda finding: GRADES.index(finding[0]))

    def _best(self, label: str) -> Grade:
        for name, grade in self.classes.items():
            if fold(name) == fold(label):
                return grade
        return "reject" if self._rejects(label) else "pass" if fold(label) in map(fold, self.sound) else "downgrade"

    def _limits_of(self, kind: str) -> Limits:
        own = next((limits for name, limits in self.defects.items() if fold(name) == fold(kind)), Limits())
        rotten = self._rejects(kind) and own.reject_above == 1
        return own.model_copy(update={"reject_above": self.reject_spot_above}) if rotten else own

    def _rejects(self, name: str) -> bool:
        """By whole words: `dry_rot` is rot, and `carrot` is not."""
        words = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name)
        return any(f" {fold(word)} " in f" {fold(words)} " or fold(word) == fold(name) for word in self.reject_words)
