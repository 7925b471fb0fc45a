"""Work on each photo, done once: results are kept in private scratch, by a key that covers all they depend on."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from diskcache import Cache

from tubergrade.workspace.cluster import each_anywhere


def remembered[Item, Result](
    work: Callable[[Item], Result],
    keyed: Sequence[tuple[str, Item]],
    folder: Path,
    title: str,
    intact: Callable[[Result], bool] | None = None,
) -> Iterator[Result]:
    """Give the results in the items' order. Those of any other key are forgotten."""
    items = dict(keyed)
    with Cache(folder, eviction_policy="none", disk_min_file_size=2**30) as cache:
        known = set(cache)
        for key in known - items.keys():
            del cache[key]
        missing = [key for key in items if key not in known or (intact and not intact(cache[key]))]
        results = each_anywhere(work, [items[key] for key in missing], title)
        for key, result in zip(missing, results, strict=True):
            cache[key] = result
        for key, _ in keyed:
            yield cache[key]
