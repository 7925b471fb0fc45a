"""How many tubers the model in TUBERGRADE_MODEL finds on the public trays, and pasted on 12-megapixel tables."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from benchmarks.common import Rows, named
from benchmarks.laid_tables import PLAIN, ROUGH, Tray, cut_out, in_rows, read_trays, scattered
from benchmarks.strangers import KINDS, stranger
from tubergrade import Grader, read_rgb
from tubergrade.core.geometry import bounds, iou
from tubergrade.core.images import Array
from tubergrade.evaluation.box_metrics import match
from tubergrade.grading.grader import GradedTuber
from tubergrade.inference.familiarity import BLURRED, STRANGE


def run(scratch: Path) -> Rows:
    grader = Grader.load(named("TUBERGRADE_MODEL", "a model that was trained on potatoes"))
    trays = read_trays(named("TUBERGRADE_DATA", "the folder of public sets") / "trays")
    tubers, rng = cut_out(trays), np.random.default_rng(0)

    def drawn(count: int) -> list[Array]:
        return [tubers[position] for position in rng.integers(len(tubers), size=count)]

    rows = [counted(grader, "real trays", ((read_rgb(t.photo), list(map(bounds, t.outlines))) for t in trays))]
    for count in (1, 10, 40, 100, 300):
        rows.append(counted(grader, f"{count} in rows", (in_rows(drawn(count), ground, rng) for ground in PLAIN)))
    for ground in ROUGH:
        rows.append(counted(grader, f"50 on {ground}", (scattered(drawn(50), ground, rng) for _ in range(3))))
    rows += [steadiness(grader, tubers, False), steadiness(grader, tubers, True), lengths(grader, trays)]
    for kind in KINDS:
        rows.append(passed(grader, f"rendered {kind}s", [stranger(kind, rng) for _ in range(30)], rng))
    rows.append(passed(grader, "sharp tubers", tubers, rng))
    for share in (0.01, 0.02):
        rows.append(passed(grader, f"blurred by {share:.0%} of a tuber", tubers, rng, share))
    return rows


def counted(grader: Grader, name: str, photos: Iterable[tuple[Array, ArrayLike]]) -> dict[str, object]:
    total, found, records, seconds = 0, 0, 0, []
    for rgb, boxes in photos:
        start = perf_counter()
        graded = grader.grade(rgb)
        seconds.append(perf_counter() - start)
        total += len(boxes)
        found += len(partners(graded, boxes))
        records += len(graded)
    return {"what": name, "tubers": total, "found": found, "false": records - found, "ms": 1000 * np.median(seconds)}


def passed(grader: Grader, name: str, things: list[Array], rng: Generator, blur: float = 0) -> dict[str, object]:
    """On plain tables. `blur` is a Gaussian's deviation, as a share of a thing's length."""
    records = []
    for position, ground in enumerate(PLAIN):
        rgb, boxes = in_rows(things[position :: len(PLAIN)], ground, rng)
        if blur:
            rgb = cv2.GaussianBlur(rgb, (0, 0), blur * np.median([max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in boxes]))
        records += partners(grader.grade(rgb), boxes).values()
    doubts = Counter(record.review for record in records)
    counts = {"passed": sum(record.grade == "pass" for record in records), "blurred": doubts[BLURRED]}
    return {"what": name, "tubers": len(things), "found": len(records), **counts, "strange": doubts[STRANGE]}


def steadiness(grader: Grader, tubers: list[Array], turning: bool) -> dict[str, object]:
    """The same tubers on three plain tables, among other neighbours. With `turning`, also at another angle and size."""
    labels: list[list[str]] = [[] for _ in tubers]
    for seed, ground in enumerate(list(PLAIN)[:3]):
        rng = np.random.default_rng(seed)
        for some in np.array_split(rng.permutation(len(tubers)), 5):
            rgb, boxes = in_rows([tubers[position] for position in some], ground, rng, varied=turning)
            for place, tuber in partners(grader.grade(rgb), boxes).items():
                labels[some[place]].append(tuber.label)
    steady = sum(len(given) == 3 and len(set(given)) == 1 for given in labels)
    name = "one class on three tables" + ", turned" * turning
    return {"what": name, "tubers": len(tubers), "found": steady}


def lengths(grader: Grader, trays: list[Tray]) -> dict[str, object]:
    errors = []
    for tray in trays:
        for place, tuber in partners(grader.grade(read_rgb(tray.photo)), list(map(bounds, tray.outlines))).items():
            true = max(cv2.minAreaRect(np.float32(tray.outlines[place]).reshape(-1, 2))[1])
            errors.append(100 * abs(tuber.length_px / true - 1))
    return {"what": "length on the trays", "tubers": len(errors), "95% within, per cent": np.percentile(errors, 95)}


def partners(graded: list[GradedTuber], boxes: ArrayLike) -> dict[int, GradedTuber]:
    """The record of each true box that has one, by the box's position."""
    places = match(iou([tuber.box for tuber in graded], boxes)).tolist()
    return {place: tuber for place, tuber in zip(places, graded, strict=True) if place >= 0}
