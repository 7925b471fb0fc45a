"""The small commands that need no workspace."""

from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import Box
from tubergrade.core.images import read_rgb, size_of, write_image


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
    from tubergrade.models.registry import model_names
    from tubergrade.workspace.extensions import load_extensions

    load_extensions(place.resolve())
    print(*model_names("detector"), *model_names("segmenter"), sep="\n")
