"""Closed-form matting against its rivals, on tubers whose outlines people drew."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from time import perf_counter

import cv2
import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import Box, Outline, crop, fill, rescale, window_around
from tubergrade.core.images import Array, read_rgb, size_of
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, Tuber, spread
from tubergrade.matting import seeds
from tubergrade.matting.pyramid import matte, outline_of
from tubergrade.matting.settings import MatteSettings
from tubergrade.reporting.drawing import PALETTE, Mark, draw
from tubergrade.studies.estimates import estimates, median_of
from tubergrade.studies.outliners import RIVALS, Method
from tubergrade.studies.report import SHOWN, SIDE, Report, Row, against_first

Outliner = Callable[[Array, Box], Outline | None]
_TUNED, _SCORED = 30, 300  # tubers, at most
_SMALLEST = 16  # pixels across


def compare_outlines(val: Sequence[Sample], test: Sequence[Sample], groups: Mapping[str, str]) -> Report:
    tuning, scored = spread(_outlined(val), _TUNED), spread(_outlined(test), _SCORED)
    if not (tuning and scored):
        raise TubergradeError(
            "the outlines study needs true outlines among the validation and the test photos; "
            "add a batch with masks or polygons"
        )
    setups = {"closed-form matting": ("", _outliner(matte))}
    for name, (method, grid) in RIVALS.items():
        outliners = [_outliner(partial(_seeded, method, settings)) for settings in grid]
        best = np.mean(list(each(partial(_trials, outliners), tuning, name)), 0)[:, 0].argmax()
        setups[name] = ", ".join(f"{key} {value:g}" for key, value in grid[best].items()), outliners[best]
    shown = spread(scored, SHOWN)
    pictures = {"labels": [_picture(sample, tuber, None) for sample, tuber in shown]}
    # The methods take turns, so that a drifting machine treats them alike.
    trials = np.array([_trials([outliner for _, outliner in setups.values()], labelled) for labelled in scored])
    rows: list[Row] = []
    for (name, (settings, outliner)), its_trials in zip(setups.items(), trials.swapaxes(0, 1), strict=True):
        pictures[name] = [_picture(sample, tuber, outliner) for sample, tuber in shown]
        found = estimates([partial(_means, its_trials)], [groups[s.name] for s, _ in scored], np.random.default_rng(0))
        rows.append({"method": name, "settings": settings, **found, "ms a tuber": median_of(its_trials[:, 2])})
    note = (
        f"On {len(scored)} test tubers. Every method gets the same crop and seeds from the true box, and keeps "
        f"its largest part, filled. The rivals' settings were chosen on {len(tuning)} validation tubers. IoU is in per "
        "cent, and the boundary error is the mean distance between the two outlines, in the photo's pixels."
    )
    return Report(against_first(rows, "IoU"), "IoU", pictures, [note])


def _outlined(samples: Sequence[Sample]) -> list[tuple[Sample, Tuber]]:
    tubers = [(sample, tuber) for sample in samples for tuber in sample.tubers if tuber.outline]
    return [(s, t) for s, t in tubers if min(t.box[2] - t.box[0], t.box[3] - t.box[1]) >= _SMALLEST]


def _outliner(solve: Callable[..., Array]) -> Outliner:
    return partial(outline_of, side=MatteSettings().tuber_side, solve=solve)


def _seeded(method: Method, settings: Mapping[str, float], rgb: Array, box: Box, scribbles: None) -> Array:
    return method(rgb, seeds.from_box(box, (0, 0, *size_of(rgb))), **settings).astype(np.float32)


def _trials(outliners: Sequence[Outliner], labelled: tuple[Sample, Tuber]) -> list[tuple[float, float, float]]:
    """Each one's IoU, boundary error and milliseconds on one tuber."""
    rgb, trials = read_rgb(labelled[0].image), []
    for outliner in outliners:
        start = perf_counter()
        outline = outliner(rgb, labelled[1].box)
        milliseconds = 1000 * (perf_counter() - start)
        trials.append((*agreement(outline, *labelled), milliseconds))
    return trials


def _means(trials: Array, weights: Array) -> dict[str, float]:
    return dict(zip(("IoU", "boundary error"), np.average(trials[:, :2], 0, weights), strict=True))


def agreement(outline: Outline | None, sample: Sample, tuber: Tuber) -> tuple[float, float]:
    """IoU in per cent, and the boundary error. No outline counts as a speck in the middle of the box."""
    window, middle = window_around(tuber.box, 0.2, sample.size), np.reshape(tuber.box, (2, 2)).mean(0)
    found, true = fill(outline or middle, window), fill(tuber.outline or (), window)
    edges = [mask & ~cv2.erode(mask.view(np.uint8), None, borderValue=0).view(bool) for mask in (found, true)]
    fields = [cv2.distanceTransform((~edge).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for edge in edges]
    error = (fields[0][edges[1]].mean() + fields[1][edges[0]].mean()) / 2
    return 100 * (found & true).sum() / (found | true).sum(), float(error)


def _picture(sample: Sample, tuber: Tuber, outliner: Outliner | None) -> Array:
    rgb, window = read_rgb(sample.image), window_around(tuber.box, 0.15, sample.size)
    outline = outliner(rgb, tuber.box) if outliner else tuber.outline
    moved = outline and rescale(outline, (1, 1), (-window[0], -window[1]))
    return draw(crop(rgb, window), SIDE, [Mark(colour=PALETTE[3], outline=moved)])
