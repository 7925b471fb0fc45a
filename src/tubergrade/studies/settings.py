"""A study's params, and the trainings that they ask for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from pydantic import Field

from tubergrade.core.files import hash_value
from tubergrade.core.names import STUDIED
from tubergrade.core.settings import Count, Settings
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.models.recipe import Recipe
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.studies.catalogue import FULL, STUDIES, WHEN_SMALL, Keys

RECIPES: dict[str, type[Recipe]] = {"detector": DetectorRecipe, "segmenter": SegmenterRecipe}
MOST_SEEDS = 100


class StudySettings(Settings):
    seeds: Annotated[Count, Field(le=MOST_SEEDS)] = 1
    full: bool = False
    budget: Keys = Field(default_factory=dict)  # for every variant
    variants: dict[str, Keys | None] = Field(default_factory=dict)  # changed, added, or with None left out
    light_column: str | None = None


@dataclass(frozen=True)
class Training:
    variant: str
    kind: str
    recipe: Recipe

    @cached_property
    def name(self) -> str:
        """By the recipe alone, so that studies share a training."""
        return f"{self.recipe.model.replace(':', '-')}{STUDIED}{hash_value(self.recipe.model_dump())[:8]}"


def variants_of(name: str, settings: StudySettings) -> dict[str, Keys]:
    study, variants = STUDIES[name], {}
    for variant in study.variants | settings.variants if study.kind else ():
        if (changes := settings.variants.get(variant, {})) is not None:
            budget = FULL[str(study.kind)] if settings.full else study.small | WHEN_SMALL.get(variant, {})
            variants[variant] = budget | study.variants.get(variant, {}) | settings.budget | changes
    return variants


def trainings_of(name: str, settings: StudySettings) -> list[Training]:
    kind = str(STUDIES[name].kind)
    return [
        Training(variant, kind, RECIPES[kind](**keys | {"seed": keys.get("seed", 0) + step}))
        for variant, keys in variants_of(name, settings).items()
        for step in range(settings.seeds)
    ]
