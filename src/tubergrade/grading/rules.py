"""The grading rules, as the `grade` section of `params.yaml` holds them. Changing them retrains nothing."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tubergrade.core.errors import TubergradeError
from tubergrade.core.names import fold
from tubergrade.core.settings import Count, Settings, Share

Grade = Literal["pass", "review", "downgrade", "reject", "foreign"]
GRADES: tuple[Grade, ...] = ("pass", "review", "downgrade", "reject")  # of a tuber or a lot, best first
# A stone or a clod is foreign, and is counted apart. That must not hide a doubt or a bad tuber, so those outrank it.
BY_SEVERITY: tuple[Grade, ...] = ("pass", "foreign", "review", "downgrade", "reject")

# The keys that decide one tuber's grade.
TUBER_RULES = ("classes", "downgrade_above", "reject_above", "defects", "min_certainty", "close_class")


class LotRules(Settings):
    """What a lot is held to."""

    downgrade: Share = 0.10  # the largest share of tubers that are downgraded or worse
    reject: Share = 0.02
    foreign: Share = 0.05  # of all records; with more, a person looks whether they are muddy tubers
    min_tubers: Count = 50  # about the US standard's sample of 20 pounds
    allow_empty_photos: bool = False


class Limits(Settings):
    """The share of the visible surface that one kind of defect may cover. None leaves it to the general limit."""

    downgrade_above: Share | None = None
    reject_above: Share | None = None


class Rules(Settings):
    """The table from class to grade, and the limits for a tuber's defects and for a lot."""

    classes: dict[str, Grade] = Field(default_factory=dict)  # the best grade that each class can get
    downgrade_above: Share = 0.05
    reject_above: Share = 0.10
    defects: dict[str, Limits] = Field(default_factory=dict)
    min_certainty: Share = 0.5
    close_class: Share = 0.5  # a class with a worse grade is close from this share of the best score
    mm_per_pixel: Annotated[float, Field(gt=0)] | None = None
    lot: LotRules = Field(default_factory=LotRules)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.downgrade_above > self.reject_above:
            raise ValueError(
                f"downgrade_above ({self.downgrade_above:g}) must not be more than reject_above "
                f"({self.reject_above:g}); set both"
            )
        return self

    def grade_of(self, label: str) -> Grade:
        """Look a class up in the table. One that is not there gets `review`."""
        return look_up(self.classes, label) or "review"

    def can_tell_sound(self, classes: Collection[str], defects: Collection[str]) -> bool:
        """Say whether a model with these names can tell one tuber's condition from another's at all."""
        conditions = [name for name in classes if self.grade_of(name) != "foreign"]
        return len(conditions) > 1 or bool(defects)

    def limits_of(self, kind: str) -> Limits:
        """Look up the limits that a kind of defect has of its own."""
        return look_up(self.defects, kind) or Limits()

    def require_known(self, classes: Collection[str], defects: Collection[str]) -> None:
        """Refuse any other name in the rules, since a limit under a misspelt name would hold for nothing."""
        for key, named, known in (("classes", self.classes, classes), ("defects", self.defects, defects)):
            for name in named:
                if fold(name) not in map(fold, known):
                    listed = ", ".join(known) or "none"
                    raise TubergradeError(
                        f"the rules name '{name}' under {key}, but the model's are: {listed}; correct or remove it"
                    )


def look_up[Entry](table: Mapping[str, Entry], name: str) -> Entry | None:
    """Find a name whatever its case and spaces. Of two spellings, the later one counts."""
    wanted = fold(name)
    for spelling in reversed(list(table)):
        if fold(spelling) == wanted:
            return table[spelling]
    return None
