"""Which photos must stay in one split."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from scipy.cluster.hierarchy import DisjointSet

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array
from tubergrade.core.names import fold, named_group
from tubergrade.core.samples import Sample
from tubergrade.datasets.duplicates import near_duplicates
from tubergrade.datasets.settings import SplitSettings

Tie = tuple[str, str]  # why, and the value that tied photos share


def ties_of(samples: Sequence[Sample], thumbnails: Mapping[str, Array], settings: SplitSettings) -> list[set[Tie]]:
    """For each sample, what ties it to others: two samples with a tie in common belong together."""
    ties = [set(_named_ties(sample, settings)) for sample in samples]
    sizes = {sample.pixels: sample.size for sample in samples}
    hashes = sorted(sizes)
    near: dict[str, set[Tie]] = {pixels: set() for pixels in hashes}
    for pair in near_duplicates([thumbnails[pixels] for pixels in hashes], [sizes[pixels] for pixels in hashes]):
        for position in pair:
            near[hashes[position]].add(("near", str(pair)))
    for key, wanted in (("group_pattern", settings.group_pattern), ("group_column", settings.group_column)):
        if wanted and samples and not any(why == key for photo_ties in ties for why, _ in photo_ties):
            raise TubergradeError(f"split.{key} '{wanted}' fits no photo, so it would group nothing; correct it")
    return [photo_ties | near[sample.pixels] for photo_ties, sample in zip(ties, samples, strict=True)]


def _named_ties(sample: Sample, settings: SplitSettings) -> Iterator[Tie]:
    yield "pixels", sample.pixels
    original, roboflow, _ = PurePosixPath(sample.source).name.partition(".rf.")
    if roboflow:
        yield "roboflow", original
    if settings.group_pattern and (group := named_group(settings.group_pattern, sample.source)):
        yield "group_pattern", str(group)
    if settings.group_column and (value := sample.metadata.get(fold(settings.group_column))):
        yield "group_column", fold(value)


def connect(members: Iterable[int], ties: Sequence[set[Tie]]) -> list[list[int]]:
    """The groups that ties make among these positions, each sorted, in the order of their first members."""
    groups = DisjointSet(members)
    first_with: dict[Tie, int] = {}
    for member in list(groups):
        for tie in ties[member]:
            groups.merge(member, first_with.setdefault(tie, member))
    return sorted(sorted(group) for group in groups.subsets())


def copies_of(samples: Sequence[Sample], thumbnails: Mapping[str, Array]) -> dict[str, str]:
    """By each sample's name, the key of the first copy of its photo."""
    groups = connect(range(len(samples)), ties_of(samples, thumbnails, SplitSettings()))
    return {samples[member].name: samples[group[0]].key for group in groups for member in group}
