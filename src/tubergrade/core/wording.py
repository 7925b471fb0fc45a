"""Counts, shares and lists, as sentences give them."""

from collections.abc import Collection
from itertools import islice

_MOST_DECIMALS = 6


def counted(count: int, noun: str) -> str:
    """Give a count with its noun, as in `1 tuber` and `1,200 tubers`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def limit_percent(limit: float) -> str:
    """Give a limit as it was set, as in `2%` and `0.5%`."""
    return f"{100 * limit:g}%"


def percent_beside(share: float, limit: float) -> str:
    """Give a share with enough decimals to show which side of the limit it is on, as in `2.04%` beside 2%."""
    for decimals in range(1, _MOST_DECIMALS + 1):
        shown = round(100 * share, decimals)
        if (shown > round(100 * limit, _MOST_DECIMALS)) == (share > limit):
            break
    return f"{shown:.{decimals}f}%"


def some_of(names: Collection[str], most: int = 5) -> str:
    """List the first names, and count the rest."""
    first = ", ".join(islice(names, most))
    if len(names) <= most:
        return first
    return f"{first} and {len(names) - most:,} more"


def sentence(clause: str) -> str:
    """Begin with a capital and end with a stop. The names inside keep their case."""
    return f"{clause[:1].upper()}{clause[1:]}."
