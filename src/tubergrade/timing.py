"""How long a model takes."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter

from tubergrade.datasets.samples import Sample
from tubergrade.images import Array, read_rgb

_TIMED, _TIMING_MS = 30, 3000


def timings(work: Callable[[Array, Sample], object], samples: Sequence[Sample]) -> list[float]:
    """Milliseconds for each of a few decoded photos. Each is run twice, since a new size is compiled first."""
    times: list[float] = []
    for sample in samples[:_TIMED]:
        work(rgb := read_rgb(sample.image), sample)
        start = perf_counter()
        work(rgb, sample)
        times.append(1000 * (perf_counter() - start))
        if sum(times) > _TIMING_MS:
            break
    return times


def milliseconds(work: Callable[[Array, Sample], object], samples: Sequence[Sample]) -> float:
    return round(median(timings(work, samples)), 2)
