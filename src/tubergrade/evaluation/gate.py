"""Whether a candidate may become the champion, as a pure function of its figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tubergrade.core.wording import counted
from tubergrade.evaluation.figure import GRADED_MAP, ON_KNOWN_BATCHES, OVERALL, RECORDS_PER_TUBER, Figure
from tubergrade.evaluation.settings import GateSettings

_ENOUGH_PHOTOS = 100  # to train on


@dataclass(frozen=True)
class Comparison:
    """One figure of the candidate and of the champion, on the same photos."""

    figure: Figure
    candidate: float
    champion: float
    gain_interval: tuple[float, float]  # 95%, of how much nearer the candidate is to the ideal

    @property
    def gain(self) -> float:
        return round(self.figure.shortfall(self.champion) - self.figure.shortfall(self.candidate), 6)

    @property
    def interval_in_words(self) -> str:
        return "{:+.3f} to {:+.3f}".format(*self.gain_interval)


def objections(comparisons: Sequence[Comparison], settings: GateSettings) -> list[str]:
    """Hold each figure by itself, so that a gain in one never pays for a loss in another.

    Args:
        comparisons: The candidate against the champion, figure by figure.
        settings: The `promote` section of the params.

    Example:
        >>> objections([Comparison(Figure("defect IoU"), 0.6, 0.8, (-0.3, 0.1))], GateSettings())
        ['defect IoU: 0.600 against 0.800, worse by more than 0.05 (promote.max_drop)']
    """
    overall_first = sorted(comparisons, key=lambda comparison: comparison.figure != OVERALL)
    return [objection for comparison in overall_first if (objection := _objection(comparison, settings))]


def objections_to_first(figures: Mapping[Figure, float], settings: GateSettings, training_photos: int) -> list[str]:
    """Hold a workspace's first model to a floor, since it has no champion to be held against."""
    found = []
    if figures[GRADED_MAP] < settings.min_first_map:
        floor = f"{settings.min_first_map:g} (promote.min_first_map)"
        found.append(f"its graded mAP50 is {figures[GRADED_MAP]:.3f}, and a first model needs {floor}")
    records, most = figures.get(RECORDS_PER_TUBER, 0), settings.max_first_miscount
    if not 1 / most <= records <= most:
        allowed = f"{1 / most:.2g} to {most:g} (promote.max_first_miscount)"
        found.append(f"it reports {records:.2f} tubers for each true one, and a first model needs {allowed}")
    if not found:
        return []
    remedy = "train it for more epochs, and look for wrong labels in its worst_mistakes.jpg"
    if training_photos < _ENOUGH_PHOTOS:
        remedy = f"add labelled photos, to {_ENOUGH_PHOTOS} or more, or train it for more epochs"
    return [*found, f"it learned from {counted(training_photos, 'photo')}, so {remedy}"]


def objections_to_speed(milliseconds: float, settings: GateSettings) -> Iterator[str]:
    if settings.max_ms and milliseconds > settings.max_ms:
        yield f"it takes {milliseconds:g} ms, limit {settings.max_ms:g} (promote.max_ms)"


def _objection(comparison: Comparison, settings: GateSettings) -> str | None:
    figure, loss = comparison.figure, -comparison.gain
    low, high = comparison.gain_interval
    interval = f"95% interval {comparison.interval_in_words}"
    beyond_noise = loss > settings.tolerance and high < 0
    if figure == OVERALL:
        may_be_worse = loss > 0 and low < -settings.tolerance
        return f"it is worse overall: {-loss:+.3f}, {interval}" if may_be_worse else None
    if figure == ON_KNOWN_BATCHES:
        return f"it is worse on the champion's batches: {-loss:+.3f}, {interval}" if beyond_noise else None

    change = f"{figure.name}: {comparison.candidate:.3f} against {comparison.champion:.3f}"
    key = "max_recall_drop" if figure.of_a_part else "max_drop"
    if loss > getattr(settings, key):
        return f"{change}, worse by more than {getattr(settings, key):g} (promote.{key})"
    if beyond_noise and not figure.of_a_part:
        return f"{change}, worse beyond noise, {interval}"
    return None
