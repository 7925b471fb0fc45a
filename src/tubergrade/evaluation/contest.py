"""Measure the candidate and the champion on the same photos, and put their figures before the gate."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tubergrade.core.images import Array
from tubergrade.core.samples import Sample
from tubergrade.evaluation.bootstrap import interval, resamples
from tubergrade.evaluation.figure import ON_KNOWN_BATCHES, OVERALL, Figure
from tubergrade.evaluation.gate import Comparison, objections, objections_to_first, objections_to_speed
from tubergrade.evaluation.model_scores import ModelScores, Truth
from tubergrade.evaluation.settings import GateSettings
from tubergrade.evaluation.timing import milliseconds
from tubergrade.evaluation.verdict import Row, Verdict
from tubergrade.grading.grader import Grader
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter


@dataclass(frozen=True)
class HeldOut:
    """Photos that neither model was trained on. The test photos are in the table, and decide nothing."""

    val: Sequence[Sample]
    test: Sequence[Sample]
    group_of: Mapping[str, str]  # by a photo's name
    truth: Truth


def judge_first(candidate: Grader, photos: HeldOut, settings: GateSettings, training_photos: int) -> Verdict:
    figures = ModelScores(candidate, photos.val, photos.truth).figures()
    found = objections_to_first(figures, settings, training_photos)
    table: list[Row] = [{"figure": figure.name, "candidate": round(value, 3)} for figure, value in figures.items()]
    if settings.max_ms:
        found += objections_to_speed(_milliseconds(candidate.detector.folder, photos.val), settings)
    return Verdict(found, table)


def judge(
    candidate: Grader, champion: Grader, photos: HeldOut, known_batches: Collection[str], settings: GateSettings
) -> Verdict:
    renamed = dict.fromkeys(_renamed(champion, photos.truth))  # a class and a defect may share a name
    if obstacles := [*renamed, *_nothing_new(photos)]:
        return Verdict(obstacles, [])
    new, old = (ModelScores(model, photos.val, photos.truth) for model in (candidate, champion))
    groups = np.array([photos.group_of[sample.name] for sample in photos.val])
    comparisons = compare(new, old, groups, np.ones(len(groups), bool))
    # Wrong labels in a new batch hide a loss in noise, since the champion is scored against them too.
    known = np.array([sample.batch in known_batches for sample in photos.val])
    if known.any() and not known.all():
        comparisons[ON_KNOWN_BATCHES] = replace(compare(new, old, groups, known)[OVERALL], figure=ON_KNOWN_BATCHES)

    table = [_row_with_interval(comparison) for comparison in comparisons.values()]
    new_time, old_time = (_milliseconds(model.detector.folder, photos.val) for model in (candidate, champion))
    table.append(_row("ms for one tuber", new_time, old_time))
    if photos.test:
        now, before = (ModelScores(model, photos.test, photos.truth).figures() for model in (candidate, champion))
        shown = [figure for figure in now if figure in before and not figure.of_a_part]
        table += [_row(f"test {figure.name}", now[figure], before[figure]) for figure in shown]
    return Verdict([*objections(list(comparisons.values()), settings), *objections_to_speed(new_time, settings)], table)


def compare(candidate: ModelScores, champion: ModelScores, groups: Array, chosen: Array) -> dict[Figure, Comparison]:
    """Compare each figure on the chosen photos. Its interval comes from resampling their groups, alike for both."""
    weights = np.zeros(len(groups))
    gains = defaultdict(list)
    for drawn in resamples(groups[chosen].tolist()):
        weights[chosen] = drawn
        for figure, (new, old) in _pairs(candidate, champion, weights).items():
            gains[figure].append(figure.shortfall(old) - figure.shortfall(new))
    pairs = _pairs(candidate, champion, chosen.astype(float))
    return {figure: Comparison(figure, new, old, interval(gains[figure])) for figure, (new, old) in pairs.items()}


def _pairs(candidate: ModelScores, champion: ModelScores, weights: Array) -> dict[Figure, tuple[float, float]]:
    new, old = candidate.figures(weights), champion.figures(weights)
    return {figure: (value, old[figure]) for figure, value in new.items() if figure in old}


def _renamed(champion: Grader, truth: Truth) -> Iterator[str]:
    """Under a new name for an old class, the champion would score nothing, and any candidate would pass."""
    for its_names, todays in ((champion.classes, truth.classes), (champion.defects, truth.defects)):
        positions = truth.positions(its_names, todays)
        gone = [name for name, position in zip(its_names, positions, strict=True) if position == len(todays)]
        added = [name for position, name in enumerate(todays) if position not in positions]
        if gone and added:
            yield (
                f"the champion knows {', '.join(gone)}, and the labels now have {', '.join(added)} instead; if these "
                f"are new names, say so in convert.aliases, as in {{{gone[0]}: {added[0]}}}, or else `promote --force`"
            )


def _nothing_new(photos: HeldOut) -> Iterator[str]:
    if not any(sample.tubers for sample in photos.val):
        yield (
            "the champion was trained on every validation tuber, so the two cannot be compared; "
            "add new photos, go back to its split settings, or `promote --force`"
        )


def _row(name: str, candidate: float, champion: float) -> Row:
    difference = f"{candidate - champion:+.3f}"
    return {"figure": name, "candidate": round(candidate, 3), "champion": round(champion, 3), "difference": difference}


def _row_with_interval(comparison: Comparison) -> Row:
    row = _row(comparison.figure.name, comparison.candidate, comparison.champion)
    return row | {"gain": f"{comparison.gain:+.3f}", "95% interval": comparison.interval_in_words}


def _milliseconds(folder: Path, samples: Sequence[Sample]) -> float:
    """Time one photo with one tuber, on all cores, as a line with one camera runs."""
    detector, segmenter = Detector(folder), Segmenter(folder)

    def work(rgb: Array, sample: Sample) -> None:
        detector.detect(rgb)
        segmenter.segment(rgb, [sample.tubers[0].box])

    return milliseconds(work, [sample for sample in samples if sample.tubers])
