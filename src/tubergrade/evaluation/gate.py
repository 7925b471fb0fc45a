"""The candidate against the champion, on the same validation photos."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from tubergrade.core.images import Array
from tubergrade.core.samples import Sample
from tubergrade.evaluation.bootstrap import interval, resamples
from tubergrade.evaluation.settings import GateSettings
from tubergrade.evaluation.timing import milliseconds
from tubergrade.evaluation.trial import Trial
from tubergrade.evaluation.verdict import Verdict
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter


def judge(
    candidate: Path,
    champion: Path,
    sides: Mapping[str, Sequence[Sample]],
    groups: Sequence[str],
    kinds: int,
    known_batches: Collection[str],
    settings: GateSettings,
) -> Verdict:
    """`groups` names each validation photo's group. Test figures are in the table, and decide nothing."""
    val, test = ([Trial(model, sides[side], kinds) for model in (candidate, champion)] for side in ("val", "test"))
    new, old = (trial.scores(np.ones(len(groups))) for trial in val)
    intervals = paired_intervals(val[0], val[1], groups, np.ones(len(groups), bool))
    table = [_row(name, new[name], old[name], intervals[name]) for name in new]
    objections = []
    if new["overall"] < old["overall"] and intervals["overall"][0] < -settings.tolerance:
        objections.append(f"it is worse overall: {table[0]['difference']}, 95% interval {table[0]['95% interval']}")
    # Wrong labels in a new batch hide a loss in noise, since the champion is scored against them too.
    known = np.array([sample.batch in known_batches for sample in sides["val"]])
    if known.any() and not known.all():
        now, before = (trial.scores(known)["overall"] for trial in val)
        bounds = paired_intervals(val[0], val[1], groups, known)["overall"]
        table.append(row := _row("overall, on the champion's batches", now, before, bounds))
        if bounds[1] < 0 and before - now > settings.tolerance:
            objections.append(f"it is worse on the champion's batches: {row['difference']}, {row['95% interval']}")
    for name, recall in val[0].recalls.items():
        table.append(_row(f"recall of {name}", recall, before := val[1].recalls[name]))
        if round(before - recall, 6) > settings.max_recall_drop:
            limit = f"limit {settings.max_recall_drop:g} (promote.max_recall_drop)"
            objections.append(f"the recall of {name} falls from {before:.2f} to {recall:.2f}, {limit}")
    times = [_milliseconds(model, sides["val"]) for model in (candidate, champion)]
    table.append(_row("ms for one tuber", times[0], times[1]))
    if settings.max_ms and times[0] > settings.max_ms:
        objections.append(f"it takes {times[0]:g} ms, limit {settings.max_ms:g} (promote.max_ms)")
    new, old = (trial.scores(np.ones(len(sides["test"]))) for trial in test)
    return {"objections": objections, "table": table + [_row(f"test {name}", new[name], old[name]) for name in new]}


def paired_intervals(
    first: Trial, second: Trial, groups: Sequence[str], chosen: Array
) -> dict[str, tuple[float, float]]:
    """The 95% interval of each score's difference, on the chosen photos."""
    weights, differences = np.zeros(len(groups)), defaultdict(list)
    for drawn in resamples(np.array(groups)[chosen].tolist()):
        weights[chosen] = drawn
        old = second.scores(weights)
        for name, new in first.scores(weights).items():
            differences[name].append(new - old[name])
    return {name: interval(own) for name, own in differences.items()}


def _row(name: str, new: float, old: float, bounds: Sequence[float] | None = None) -> dict[str, object]:
    row = {"figure": name, "candidate": round(new, 3), "champion": round(old, 3), "difference": f"{new - old:+.3f}"}
    return row | ({"95% interval": "{:+.3f} to {:+.3f}".format(*bounds)} if bounds else {})


def _milliseconds(model: Path, samples: Sequence[Sample]) -> float:
    detector, segmenter = Detector(model), Segmenter(model)
    timed = [sample for sample in samples if sample.tubers]
    return milliseconds(lambda rgb, own: (detector.detect(rgb), segmenter.segment(rgb, [own.tubers[0].box])), timed)
