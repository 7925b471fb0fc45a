"""How long a model takes."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter

from tubergrade.datasets.samples import Sample
from tubergrade.images import Array, read_rgb

_TIMED, _TIMING_SECONDS = 30, 3


def milliseconds(work: Callable[[Array, Sample], object], samples: Sequence[Sample]) -> float:
    """The median for a decoded photo. Each is run twice, since a new size is compiled first."""
    times: list[float] = []
    for sample in samples[:_TIMED]:
        work(rgb := read_rgb(sample.image), sample)
        start = perf_counter()
        work(rgb, sample)
        times.append(perf_counter() - start)
        if sum(times) > _TIMING_SECONDS:
            break
    return round(1000 * median(times), 2)
