"""Assign groups of photos to train, validation and test: stratified, seeded, and stable as photos arrive."""

import sys
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value
from tubergrade.core.images import Array
from tubergrade.core.samples import SPLITS, Sample
from tubergrade.datasets.groups import Tie, connect, ties_of
from tubergrade.datasets.ledger import WITHHELD, Ledger
from tubergrade.datasets.settings import SplitSettings

ASSIGNMENTS = "assignments.json"
SET_ASIDE, UNVERIFIED = "set aside", "unverified"
SEEN, FILTERED = "seen", "filtered"
REASONS = {
    FILTERED: "is left out by one of this workspace's own steps, whose summary says why",
    SEEN: "is held out, but a version in start_from was trained on it, so it is left out",
    SET_ASIDE: "is tied to photos in two splits, so it is left out",
    WITHHELD: "is tied to a validation or test photo, so it is no longer trained on",
    UNVERIFIED: "is an unverified prediction for a photo that is held out or that a person labelled, so it is left out",
}
_FOLDERS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_SIZE_WEIGHT = 4  # of the number of photos, against all classes together


@dataclass(frozen=True)
class Assignment:
    split: str  # one of SPLITS, or of REASONS
    group: str  # the key of the group's first photo
    copies: str  # the same, for the copies of one photo alone


def assign_splits(
    samples: list[Sample],
    thumbnails: Mapping[str, Array],
    ledger: Ledger,
    settings: SplitSettings,
    seen: Container[Sample] = (),
    filtered: Container[str] = (),
) -> list[Assignment]:
    """Give each sample a split. The ledger gains the new photos.

    None that a model has `seen` is held out. Those whose names are `filtered` still tie their groups together.
    """
    ties = ties_of(samples, thumbnails, settings)
    groups = connect(range(len(samples)), ties)
    splits = _recorded_splits(samples, groups, ledger, settings)
    free = []
    for group in groups:
        was_seen = any(samples[member] in seen for member in group)
        if any(splits[member] for member in group):
            _join(group, splits, ties)
            for member in group:
                if was_seen and splits[member] in ("val", "test"):
                    splits[member] = SEEN
        elif was_seen or not any(samples[member].verified for member in group):
            for member in group:
                splits[member] = "train"
        elif split := settings.trust_folders and _folder_split([samples[member] for member in group]):
            for member in group:
                splits[member] = split
        else:
            free.append(group)
    _balance(free, splits, samples, settings)
    labelled = {sample.pixels for sample in samples if sample.verified}
    for member, sample in enumerate(samples):
        if not sample.verified and (splits[member] in ("val", "test") or sample.pixels in labelled):
            splits[member] = UNVERIFIED
        elif sample.name in filtered:
            splits[member] = FILTERED
    if missing := [split for split in SPLITS if split not in splits]:
        if any(sample in seen for sample in samples):
            raise TubergradeError(
                f"the version in start_from was trained on all that is left for {' and '.join(missing)}; "
                "go back to its split settings, add new photos, or remove start_from"
            )
        raise TubergradeError(
            f"too few groups to split: {len(samples)} labelled photos in {len(groups)} groups leave nothing for "
            f"{' and '.join(missing)}. {_remedy(samples, settings)}"
        )

    copies = connect(
        range(len(samples)), [{tie for tie in photo_ties if not tie[0].startswith("group")} for photo_ties in ties]
    )
    group_of, copy_of = ({member: samples[g[0]].key for g in found for member in g} for found in (groups, copies))
    for sample, split in zip(samples, splits, strict=True):
        if split and split not in (SET_ASIDE, UNVERIFIED, SEEN, FILTERED):
            ledger.record(sample, split)
    return [Assignment(str(split), group_of[member], copy_of[member]) for member, split in enumerate(splits)]


def _recorded_splits(
    samples: Sequence[Sample], groups: Sequence[list[int]], ledger: Ledger, settings: SplitSettings
) -> list[str | None]:
    """Read the ledger. A new way of grouping keeps an earlier split that suits it, and else starts anew."""
    earlier = ledger.groupings()
    if earlier and ledger.grouping not in earlier:
        suited = {}
        for grouping in earlier:
            splits = ledger.splits(samples, grouping)
            # Rows with no grouping may be older than that column, and withheld under these very settings.
            is_whole = not grouping or WITHHELD not in splits
            if is_whole and all(_suits(group, splits, samples, settings) for group in groups):
                suited[grouping] = sum(map(bool, splits))
        if suited:
            ledger.take_over(max(suited, key=lambda grouping: suited[grouping]))
        else:
            print(
                "The grouping has changed, so all photos are split anew. Scores start afresh, and cannot be held "
                "against earlier ones. splits.csv keeps the old split, and the old settings bring it back.",
                file=sys.stderr,
            )
    return ledger.splits(samples, ledger.grouping)


def _suits(group: list[int], splits: Sequence[str | None], samples: Sequence[Sample], settings: SplitSettings) -> bool:
    sides = {splits[member] for member in group} - {None, WITHHELD}
    if settings.trust_folders and (named := _folder_split([samples[member] for member in group])):
        return sides <= {named}
    return len(sides) <= 1


def _remedy(samples: Sequence[Sample], settings: SplitSettings) -> str:
    if unverified := sum(not sample.verified for sample in samples):
        return f"{unverified} of them have only a model's predictions, which are never held out; have some checked"
    if settings.trust_folders:
        return "Add a folder of that name, or turn split.trust_folders off"
    if settings.grouping():
        return "Add photos of other tubers, or loosen split.group_pattern and split.group_column"
    return "Add photos of other tubers; copies of one photo count as one"


def _join(group: list[int], splits: list[str | None], ties: Sequence[set[Tie]]) -> None:
    """New photos join the split that they are tied to. Where splits meet, training gives way, then validation."""
    splits_with: dict[Tie, set[str | None]] = defaultdict(set)
    for member in group:
        for tie in ties[member] if splits[member] else ():
            splits_with[tie].add(splits[member])
    for newcomers in connect([member for member in group if not splits[member]], ties):
        touched = {split for member in newcomers for tie in ties[member] for split in splits_with[tie]}
        for member in newcomers:
            splits[member] = next(iter(touched)) if len(touched) == 1 else SET_ASIDE
    if any(splits[member] in ("val", "test", WITHHELD) for member in group):
        for member in group:
            splits[member] = WITHHELD if splits[member] == "train" else splits[member]
    if any(splits[member] == "test" for member in group):
        for member in group:
            splits[member] = SET_ASIDE if splits[member] == "val" else splits[member]


def _folder_split(group: Sequence[Sample]) -> str | None:
    """The split that the imported folders name. Where copies straddle them, the held-out split wins."""
    named = {_FOLDERS.get(part.lower()) for sample in group for part in PurePosixPath(sample.source).parent.parts}
    return next((split for split in reversed(SPLITS) if split in named), None)


def _balance(
    free: list[list[int]], splits: list[str | None], samples: Sequence[Sample], settings: SplitSettings
) -> None:
    """Give each free group, largest first, to the split that lacks the most of what it holds."""
    classes = sorted({tuber.label for sample in samples for tuber in sample.tubers})
    # What a photo holds: itself, then its tubers of each class, then whether it has a mask.
    holds = np.zeros((len(samples), len(classes) + 2))
    for row, sample in zip(holds, samples, strict=True):
        row[0], row[-1] = 1, sample.mask is not None
        np.add.at(row, [1 + classes.index(tuber.label) for tuber in sample.tubers], 1)
    holds[[not sample.verified for sample in samples]] = 0
    shares = np.array(settings.shares)[:, None] / sum(settings.shares)
    weights = 1 / holds.sum(0).clip(1)
    weights[0] *= _SIZE_WEIGHT
    held = np.array([holds[[split == name for split in splits]].sum(0) for name in SPLITS])

    free.sort(key=lambda group: (-len(group), hash_value([settings.seed, min(samples[m].pixels for m in group)])))
    for position, group in enumerate(free):
        adds = holds[group].sum(0)
        excess = held + adds / 2 - shares * (held.sum(0) + adds)
        choice = int((excess * adds * weights).sum(1).argmin())
        empty = np.flatnonzero(held[:, 0] == 0)
        if len(empty) >= len(free) - position:
            choice = int(empty[0])
        held[choice] += adds
        for member in group:
            splits[member] = SPLITS[choice]
