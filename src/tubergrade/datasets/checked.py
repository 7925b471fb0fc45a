"""Which tubers with no spot drawn on them can be taken as free of defects."""

from collections.abc import Collection
from dataclasses import replace

from tubergrade.core.samples import Tuber
from tubergrade.datasets.vocabulary import Vocabulary

_HABIT = 0.1  # of the photos have a spot, where drawing spots was part of the job


def is_a_habit(with_spots: int, photos: int) -> bool:
    """Say whether spots were drawn often enough that a plain `potato` without any was looked over."""
    return with_spots > 1 and with_spots >= _HABIT * photos


def with_checks(
    tubers: Collection[Tuber], spotted: Collection[int], vocabulary: Vocabulary, habit: bool
) -> tuple[Tuber, ...]:
    """Mark each tuber as checked if it has a spot, or if its class says that it is sound.

    Args:
        tubers: One photo's.
        spotted: The positions of those with a spot.
        vocabulary: Tells sound classes from the others.
        habit: What `is_a_habit` says of the batch.
    """
    marked, was_looked_over = [], habit or bool(spotted)
    for position, tuber in enumerate(tubers):
        is_sound = was_looked_over if vocabulary.is_plain(tuber.label) else vocabulary.is_surface(tuber.label)
        marked.append(replace(tuber, checked=is_sound or position in spotted))
    return tuple(marked)
