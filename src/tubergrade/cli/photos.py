"""The commands that need no workspace."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tubergrade.errors import TubergradeError
from tubergrade.geometry import Box
from tubergrade.images import read_rgb, size_of, write_image


def grade(
    place: Path,
    inputs: Sequence[Path],
    out: Path,
    model: Path | None = None,
    masks: bool = False,
    confidence: float | None = None,
) -> int:
    from tubergrade.grading.grader import Grader
    from tubergrade.grading.lot import REPORT, find_photos, grade_lot

    photos, rules = find_photos(inputs), None
    if model is None:
        from tubergrade.workflow.champion import champion_folder
        from tubergrade.workflow.workspace import Workspace

        workspace = Workspace.find(place)
        model, rules = champion_folder(workspace), workspace.params().grade
    lot = grade_lot(Grader.load(model, rules, many=len(photos) > 1), photos, out, masks, confidence)
    for name, reason in lot["broken_photos"].items():
        print(f"{name}: {reason}", file=sys.stderr)
    grades = ", ".join(f"{row['count']} {name}" for name, row in lot["grades"].items())
    print(f"{lot['tubers']} tubers in {lot['photos']} photos: {grades}. Verdict: {lot['verdict']}; {lot['reason']}.")
    print(f"Report: {(out / REPORT).resolve()}")
    return 0 if lot["photos"] else 1


def matte(place: Path, image: Path, box: Box | None, seeds: Path | None, out: Path) -> None:
    from tubergrade.matting import pyramid
    from tubergrade.matting.seeds import read_seeds

    if box is None and seeds is None:
        raise TubergradeError("say where the tuber is, with --box, --scribbles or --trimap")
    if out.suffix.lower() != ".png" or out.resolve() in (image.resolve(), seeds and seeds.resolve()):
        raise TubergradeError(f"--out must name a new .png file, not {out}")
    rgb = read_rgb(image)
    alpha = pyramid.matte(rgb, box, scribbles=read_seeds(seeds, size_of(rgb)) if seeds else None)
    write_image(out, (255 * alpha).round().astype("uint8"))


def models(place: Path) -> None:
    from tubergrade.detection.settings import DETECTORS
    from tubergrade.segmentation.settings import SEGMENTERS

    print(*DETECTORS, *SEGMENTERS, sep="\n")
