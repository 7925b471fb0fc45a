"""Which of a photo's regions are tubers, which are spots on them, and which are the same tuber once more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tubergrade.core.geometry import iou
from tubergrade.datasets.formats.shapes import Labels
from tubergrade.datasets.frames import Frame
from tubergrade.datasets.regions import Region, joined, neighbours, place, shared_area
from tubergrade.datasets.vocabulary import Vocabulary

_INSIDE = 0.6  # of a spot lies on its tuber; the rest is a slip of the hand, or a box's corners
_SAME = 0.9  # IoU of two outlines
_SAME_BOX = 0.95  # IoU of two boxes, which tubers on top of each other can nearly share
_CLOSE = 0.85
_AROUND = 0.75  # IoU of a box with the box of the outline that it was drawn around


@dataclass(frozen=True)
class Drawn:
    tubers: list[Region]
    spots: list[Region]  # the largest first, so that a small one is painted on a large one
    set_aside: list[str]  # each shape that is not used, with why


def regions_of(labels: Labels, frame: Frame) -> tuple[list[Region], list[str]]:
    """Lay each shape on the photo. Also gives each one that cannot be, with why."""
    regions, failures = [], Labels()
    for shape in labels.shapes:
        with failures.reading(f"the '{shape.name.strip()}'"):
            regions.append(place(shape, frame, labels.relative))
    return regions, [*labels.unread, *failures.unread]


def sort_out(regions: Sequence[Region], vocabulary: Vocabulary) -> Drawn:
    tubers, spots, set_aside = [], [], []
    for region, is_nested in zip(regions, nested(regions), strict=True):
        if vocabulary.is_defect(region.name, is_nested):
            spots.append(region)
        elif vocabulary.is_background(region.name):
            set_aside.append(f"{_called(region)} is no tuber; delete it")
        elif region.is_crowd:
            set_aside.append(f"{_called(region)} is a crowd, not one tuber; draw each of its tubers")
        else:
            tubers.append(region)
    tubers, repeats = once_each(tubers, vocabulary)
    return Drawn(tubers, sorted(spots, key=lambda spot: -spot.area), set_aside + repeats)


def doubts_about(tubers: Sequence[Region]) -> Iterator[str]:
    """Describe each tuber that may be several, and each that may be a repeat."""
    for tuber in tubers:
        if tuber.is_scattered():
            yield f"{_called(tuber)} has parts far apart; if they are tubers, draw each alone"
    for first, second in neighbours(tubers, tubers):
        if first < second and _iou(tubers[first], tubers[second]) >= _CLOSE:
            yield f"{_called(tubers[first])} has nearly the same box as another; if they are one tuber, delete one"


def nested(regions: Sequence[Region]) -> list[bool]:
    """Say which regions lie on a larger one. A box inside a box does not count, since tubers in a heap do that."""
    found = [False] * len(regions)
    if not any(region.is_outline for region in regions):
        return found
    for first, second in neighbours(regions, regions):
        inner, outer = regions[first], regions[second].filled
        if (inner.is_outline or outer.is_outline) and inner.area < _SAME * outer.area and not _are_twins(inner, outer):
            found[first] |= shared_area(inner, outer) >= _INSIDE * inner.area
    return found


def once_each(regions: Sequence[Region], vocabulary: Vocabulary) -> tuple[list[Region], list[str]]:
    """Join each group's parts, and all the shapes of one tuber. Also gives each repeat that should be mended."""
    if len(regions) < 2:
        return list(regions), []
    groups: dict[object, list[Region]] = defaultdict(list)
    for position, region in enumerate(regions):
        groups[(vocabulary.resolve(region.name), region.group) if region.group else position].append(region)
    whole = [joined(parts) for parts in groups.values()]
    pairs = [(-iou(whole[a].box, whole[b].box).item(), a, b) for a, b in neighbours(whole, whole) if a < b]
    kept, repeats = dict(enumerate(whole)), []
    for _, a, b in sorted(pairs):
        if a in kept and b in kept and _are_twins(kept[a], kept[b]):
            kept[a], repeat = _merged(kept[a], kept.pop(b), vocabulary)
            repeats += [repeat] if repeat else []
    return list(kept.values()), repeats


def _are_twins(first: Region, second: Region) -> bool:
    boxes = iou(first.box, second.box).item()
    if first.is_outline != second.is_outline or boxes < _AROUND:
        return boxes >= _AROUND
    return _iou(first, second) >= (_SAME if first.is_outline else _SAME_BOX)


def _iou(first: Region, second: Region) -> float:
    shared = shared_area(first, second)
    return shared / max(first.area + second.area - shared, 1)


def _merged(first: Region, second: Region, vocabulary: Vocabulary) -> tuple[Region, str | None]:
    """Of two classes, one that names a fault outranks one that names none."""
    winner, loser = sorted((first, second), key=lambda r: (vocabulary.is_surface(r.name), vocabulary.is_plain(r.name)))
    same_class = vocabulary.resolve(winner.name) == vocabulary.resolve(loser.name)
    tuber = replace(second if second.is_outline and not first.is_outline else first, name=winner.name)
    if first.is_outline != second.is_outline and (same_class or vocabulary.is_plain(loser.name)):
        return tuber, None
    if same_class:
        return tuber, f"{_called(loser)} is drawn twice, and is used once; delete the repeat"
    return tuber, f"{_called(loser)} is also labelled '{winner.name.strip()}', which is used; delete the wrong one"


def _called(region: Region) -> str:
    return f"the '{region.name.strip()}' at ({region.box[0]:g}, {region.box[1]:g})"
