"""A tuber's record, as `tubers.csv`, `tubers.jsonl` and the served model all give it."""

from typing import Any

from tubergrade.grading.grader import GradedTuber, Grader

_FIRST = {
    **dict.fromkeys(("x0", "y0", "x1", "y1"), float),
    "class": str,
    "confidence": float,
    "area_px": int,
    "defect_px": int,
    "damage_ratio": float,
    "grade": str,
    "reason": str,
}
_LAST = {**dict.fromkeys(("length_px", "width_px", "length_mm", "width_mm"), float), "review": str}


def columns(grader: Grader) -> dict[str, type]:
    return _FIRST | {f"share_{kind}": float for kind in grader.defects} | _LAST


def cells(tuber: GradedTuber, grader: Grader) -> dict[str, Any]:
    """By column. What was not measured is None."""
    ratio, *shares = (rounded(share, 6) for share in (tuber.damage_ratio, *map(tuber.shares.get, grader.defects)))
    scale = grader.card.rules.mm_per_pixel
    pixels = [tuber.length_px, tuber.width_px]
    sizes = [rounded(side, 1) for side in (*pixels, *(scale and side * scale for side in pixels))]
    found = [*tuber.box, tuber.label, round(tuber.confidence, 4), tuber.area_px, tuber.defect_px, ratio]
    return dict(zip(columns(grader), [*found, tuber.grade, tuber.reason, *shares, *sizes, tuber.review], strict=True))


def rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
