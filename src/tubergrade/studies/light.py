"""The damage ratio at five light levels: those that metadata.csv records, or else simulated ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array, read_rgb
from tubergrade.core.names import fold
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, spread
from tubergrade.evaluation.segmentation import draw_labels, draw_measured, outcome_of
from tubergrade.inference.segmenter import Segmenter
from tubergrade.studies.estimates import Scorer
from tubergrade.studies.report import SHOWN, SIDE, Report, Row
from tubergrade.studies.segmenters import by_damage
from tubergrade.studies.variants import TrainedVariant

EXPOSURES = (0.5, 0.75, 1, 1.25, 1.5)
_COLUMN = re.compile(r"(?<![a-z])(light(ing)?|lux|exposure|illumina(tion|nce))(?![a-z])")
_MOST_NAMED = 12  # levels that are words


@dataclass(frozen=True)
class Level:
    name: str
    samples: Sequence[Sample]
    exposure: float = 1

    def photo(self, sample: Sample) -> Array:
        return cv2.convertScaleAbs(read_rgb(sample.image), alpha=self.exposure)


def light_levels(test: Sequence[Sample], column: str | None) -> tuple[list[Level], str]:
    """And a sentence on where they come from."""
    if chosen := column or next((c for c in sorted({c for s in test for c in s.metadata}) if _COLUMN.search(c)), None):
        if len(levels := _recorded(test, fold(chosen))) > 1:
            return levels, f"The light levels are from the column '{chosen}' of metadata.csv."
        if column:
            raise TubergradeError(
                f"the test photos have under two values of '{column}'; correct the study's light_column"
            )
    levels = [Level(f"x{exposure:g}, simulated", test, exposure) for exposure in EXPOSURES]
    return levels, "The light is simulated: each test photo's pixel values are scaled, and clipped at white."


def _recorded(test: Sequence[Sample], column: str) -> list[Level]:
    known = [sample for sample in test if sample.metadata.get(column)]
    words = pd.Series([fold(sample.metadata[column]) for sample in known])
    numbers = pd.to_numeric(words, errors="coerce")
    if numbers.isna().any():
        if words.nunique() > _MOST_NAMED:
            raise TubergradeError(
                f"the column '{column}' of metadata.csv has {words.nunique()} values, such as "
                f"'{words[numbers.isna()].iloc[0]}'; use plain numbers, or at most {_MOST_NAMED} names"
            )
        return [Level(name, [known[i] for i in cells.index]) for name, cells in words.groupby(words)]
    bins = pd.qcut(numbers, len(EXPOSURES), False, duplicates="drop") if numbers.nunique() > len(EXPOSURES) else numbers
    return [
        Level(" to ".join(f"{end:g}" for end in sorted({cells.min(), cells.max()})), [known[i] for i in cells.index])
        for _, cells in numbers.groupby(bins)
    ]


def compare_light(
    variants: Sequence[TrainedVariant], test: Sequence[Sample], groups: Sequence[str], column: str | None
) -> Report:
    """Every photo has a defect mask."""
    group_of = {sample.name: group for sample, group in zip(test, groups, strict=True)}
    levels, origin = light_levels([sample for sample in test if sample.tubers], column)
    shown = [(level, by_damage(spread(level.samples, SHOWN))[0]) for level in levels]
    pictures = {"labels": [draw_labels(sample, level.photo(sample), SIDE) for level, sample in shown]}
    rows: list[Row] = []
    for variant in variants:
        surveyors = [Segmenter(folder, concurrent=True) for folder in variant.exports]
        pictures[variant.variant] = [draw_measured(s, level.photo(s), surveyors[0], SIDE) for level, s in shown]
        for level in levels:
            scorers, level_groups = (
                [_scorer(segmenter, level) for segmenter in surveyors],
                [group_of[s.name] for s in level.samples],
            )
            rows.append(
                variant.facts
                | {"light": level.name, "photos": len(level_groups)}
                | variant.estimates(scorers, level_groups)
            )
    meaning = (
        "Figures are in per cent, in the true boxes. The deviation is the standard one, among the tubers. "
        "Absolute accuracy flatters: the last column is what always answering 0% scores."
    )
    return Report(rows, "absolute accuracy", pictures, [origin, meaning], row_names=[level.name for level in levels])


def _scorer(segmenter: Segmenter, level: Level) -> Scorer:
    ratios = list(
        each(lambda sample: outcome_of(sample, level.photo(sample), segmenter, None).ratios, level.samples, "measure")
    )
    photo_of = np.repeat(np.arange(len(ratios)), list(map(len, ratios)))
    true, measured = 100 * np.reshape([pair for photo_ratios in ratios for pair in photo_ratios], (-1, 2)).T
    accuracies = 100 - abs(true - measured)

    def scores(weights: Array) -> dict[str, float]:
        shares = weights[photo_of] / weights[photo_of].sum()
        mean = shares @ accuracies
        deviation = np.sqrt(shares @ (accuracies - mean) ** 2)
        return {"absolute accuracy": mean, "deviation": deviation, "no defect": 100 - shares @ true}

    return scores
