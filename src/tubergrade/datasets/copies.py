"""Outlines for augmented copies. They are matted once, on the original."""

from dataclasses import replace

from tubergrade.core.geometry import rescale
from tubergrade.core.samples import Sample


def with_outlines(copy: Sample, original: Sample) -> Sample:
    """Give a copy its original's outlines, moved as its pixels were."""
    x_scale, y_scale = copy.size[0] / original.size[0], copy.size[1] / original.size[1]
    move = ((-x_scale, y_scale), (copy.size[0], 0)) if copy.copy == "flip" else ((x_scale, y_scale), (0, 0))
    pairs = zip(copy.tubers, original.tubers, strict=True)
    return replace(copy, tubers=tuple(replace(t, outline=o.outline and rescale(o.outline, *move)) for t, o in pairs))
