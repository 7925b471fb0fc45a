"""Choose the scale for a photo: look at it small, and again at twice the side for as long as its tubers are small."""

from collections.abc import Callable

import numpy as np

from tubergrade.core.geometry import area, iou, overlap, overlapping
from tubergrade.core.images import Array
from tubergrade.inference.candidates import SAME_TUBER, Candidates

_FOUND_FROM = 28  # pixels at the network's scale: a shorter tuber is looked at again, more closely
_LARGE = 64  # such a tuber is taken from this look, since a closer one may see only parts of it
_PLAIN_TO_SEE = 90  # what only a closer look finds at this length is a part of something larger
_SMALLEST = 10  # the percentile of the lengths that decides
_SURE = 0.3  # the score from which a box counts in that
_LAST_SEARCH = 1024  # the side at which a photo is taken for empty
_LAST_SIDE = 2048
_ENLARGED = 1.6  # at most
_INSIDE = 0.7  # of a box, within a large tuber's
_CENTRAL = 0.8  # of the way from a box's centre to the ellipse in it
_A_GROUP = 0.6  # of a large box: if several tubers fill this much of it, it is none itself


def zoom_in(look: Callable[[int], Candidates], side: int, photo_side: int, search: bool = True) -> Candidates:
    """Gather the candidates of a photo, each from the scale that suits it.

    Args:
        look: Runs the network on the photo, shrunk to a given longer side.
        side: The side to begin at.
        photo_side: The photo's own longer side.
        search: Whether to look closer even if nothing was found.
    """
    found = look(side)
    sure = found.merged(_SURE)
    lengths = sure.lengths * side / photo_side
    too_small = bool(sure) and np.percentile(lengths, _SMALLEST) < _FOUND_FROM
    still_searching = not sure and search and side < _LAST_SEARCH
    if not ((too_small or still_searching) and _can_double(side, photo_side)):
        return found
    closer = zoom_in(look, 2 * side, photo_side, search)
    closer = closer[closer.lengths * side / photo_side < _PLAIN_TO_SEE]
    sure_closer = closer.merged(_SURE)
    if not sure_closer:
        return found
    large = sure[lengths >= _LARGE]
    large = large[~_is_group(large, sure_closer)]
    on_a_large_one = (_within(closer, large) & _central(closer, large)).any(1)
    return Candidates.joined(large, closer[~on_a_large_one])


def without_groups(found: Candidates) -> Candidates:
    """Drop the boxes around several tubers that are found themselves. A finder learns them from labels of heaps."""
    sure = found.merged(_SURE)
    groups = sure[_is_group(sure, sure)]
    return found[~(iou(found.boxes, groups.boxes) >= SAME_TUBER).any(1)]


def side_for(length: float, side: int, photo_side: int) -> int:
    """Give the side at which `zoom_in` would end, for tubers of this many pixels in the photo."""
    while length * side / photo_side < _FOUND_FROM and _can_double(side, photo_side):
        side *= 2
    return side


def _can_double(side: int, photo_side: int) -> bool:
    return 2 * side <= min(_LAST_SIDE, _ENLARGED * photo_side)


def _is_group(boxes: Candidates, tubers: Candidates) -> Array:
    """Say of each box whether several of these tubers fill it, and are together surer than it is."""
    groups, members, shared = overlapping(boxes.boxes, tubers.boxes)
    areas, member_areas = area(boxes.boxes), area(tubers.boxes)[members]
    belongs = (shared > _INSIDE * member_areas) & (member_areas < _A_GROUP * areas[groups])

    def total(values: Array | int) -> Array:
        return np.bincount(groups, belongs * values, len(boxes))

    is_filled = (total(1) > 1) & (total(member_areas) > _A_GROUP * areas)
    return is_filled & (total(tubers.scores.max(1)[members]) > boxes.scores.max(1))


def _within(small: Candidates, large: Candidates) -> Array:
    """Say of each pair whether the first lies mostly in the second's box."""
    return overlap(small.boxes, large.boxes) > _INSIDE * area(small.boxes)[:, None]


def _central(small: Candidates, large: Candidates) -> Array:
    """Say of each pair whether the first is clear of the second's corners, where a neighbour may lie."""
    starts, ends = large.boxes[:, :2], large.boxes[:, 2:]
    doubled_centres = small.boxes[:, None, :2] + small.boxes[:, None, 2:]
    return np.linalg.norm((doubled_centres - starts - ends) / (ends - starts), axis=2) < _CENTRAL
