"""How long a model takes."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter

from tubergrade.core.images import Array, read_rgb
from tubergrade.core.samples import Sample

Work = Callable[[Array, Sample], object]
_TIMED, _TIMING_MS = 30, 3000


def timings(works: Sequence[Work], samples: Sequence[Sample]) -> list[list[float]]:
    """Each one's milliseconds for a few photos. They take turns, so that a drifting machine treats them alike."""
    times: list[list[float]] = [[] for _ in works]
    for sample in samples[:_TIMED]:
        rgb = read_rgb(sample.image)
        for work, its_times in zip(works, times, strict=True):
            work(rgb, sample)  # a new size is compiled first
            start = perf_counter()
            work(rgb, sample)
            its_times.append(1000 * (perf_counter() - start))
        if sum(map(sum, times)) > _TIMING_MS * len(works):
            break
    return times


def milliseconds(work: Work, samples: Sequence[Sample]) -> float:
    return round(median(timings([work], samples)[0]), 2)
