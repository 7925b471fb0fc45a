"""The commands that take things out of a workspace."""

import shlex
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tubergrade.cli.pipeline import run
from tubergrade.core.samples import SPLITS, Sample
from tubergrade.datasets.export import export_dataset
from tubergrade.workspace.datasets import augmented_images, read_split
from tubergrade.workspace.exporting import export_model
from tubergrade.workspace.line_package import export_grader
from tubergrade.workspace.workspace import Workspace


def dataset(place: Path, out: Path, form: str, augmented: bool = False) -> None:
    workspace = Workspace.find(place)
    run(place, "augment" if augmented else "split")
    splits, names = {split: read_split(workspace, split) for split in SPLITS}, workspace.summary("split")
    with tempfile.TemporaryDirectory(dir=workspace.scratch) as unpacked:
        if augmented:
            splits["train"] = list(map(_named_by_copy, augmented_images(workspace, "train", Path(unpacked))))
        export_dataset(splits, names["classes"], names["defects"], form, out)
    print(f"Wrote {', '.join(f'{len(samples)} {split}' for split, samples in splits.items())} photos to {out}")


def model(place: Path, out: Path) -> None:
    print(f"Wrote version {export_model(Workspace.find(place), out)} to {out}")


def grader(place: Path, out: Path) -> None:
    version = export_grader(Workspace.find(place), out)
    folder = shlex.quote(f"./{out.resolve().name}")
    print(f"Wrote version {version} and its grader to {out}.")
    print("Copy that folder to the line's PC, and run beside it, in a new virtual environment:")
    print(f"  pip install {folder}")
    print(f"  tubergrade grade PHOTOS --out graded --model {folder}/model")


def _named_by_copy(sample: Sample) -> Sample:
    source = PurePosixPath(sample.source)
    return replace(sample, source=str(source.with_name(f"{source.stem}-{sample.copy}.jpg")))
