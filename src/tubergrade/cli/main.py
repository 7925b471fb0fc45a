"""The command line's arguments. Each command imports what it needs only when it runs."""

import argparse
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from tubergrade import __version__
from tubergrade.core.errors import TubergradeError

_FULL = 1 << 20  # free bytes


class _StudyNames:
    """Read only when they are asked for, so that other commands start sooner."""

    def __iter__(self) -> Iterator[str]:
        from tubergrade.studies.catalogue import STUDIES

        return iter(STUDIES)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(vars(_parser().parse_args(argv)))
    except ModuleNotFoundError as error:
        print(f"tubergrade: {_what_to_install(error)}", file=sys.stderr)
        return 1


def _run(arguments: dict[str, Any]) -> int:
    # A photo past the limit is refused by name, so Pillow's warning would only repeat that.
    warnings.filterwarnings("ignore", "Image size .* could be decompression bomb")
    module, function = arguments.pop("handler").split(".")
    try:
        return getattr(import_module(f"tubergrade.cli.{module}"), function)(**arguments) or 0
    except BrokenPipeError:  # as after `| head`
        return 141
    except Exception as error:
        # Each library has its own way to fail on a full disk.
        if arguments["place"].is_dir() and shutil.disk_usage(arguments["place"]).free < _FULL:
            print("tubergrade: the disk is full; make room, and run again to go on from here", file=sys.stderr)
        elif isinstance(error, TubergradeError | OSError):
            print(f"tubergrade: {error}", file=sys.stderr)
        else:
            raise
        return 1
    except KeyboardInterrupt:
        return 130


def _what_to_install(error: ModuleNotFoundError) -> str:
    """A grader from `export grader` lacks all but grading."""
    if str(error.name).startswith("tubergrade."):
        return (
            "this installation only grades, and needs --model, as in `tubergrade grade IN --out DIR --model FOLDER`; "
            "for all else, install the whole of tubergrade in another environment, with `pip install .` in its checkout"
        )
    return f"this needs a library that is missing; install it with `pip install {str(error.name).partition('.')[0]}`"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tubergrade", description="From labelled potato photos to a graded lot.")
    parser.add_argument(
        "-C", dest="place", type=Path, default=Path(), metavar="DIR", help="the workspace (default: here)"
    )
    parser.add_argument("--version", action="version", version=f"tubergrade {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, handler: str, about: str, among: argparse._SubParsersAction = commands
    ) -> Callable[..., argparse.Action]:
        subparser = among.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
        subparser.set_defaults(handler=handler)
        return subparser.add_argument

    add = command("demo", "demo.demo", "train on the synthetic sample, and grade a lot")
    add("folder", type=Path, nargs="?", default=Path("demo"), metavar="DIR", help="its workspace (default: demo)")

    add = command("init", "pipeline.init", "make a workspace")
    add("folder", type=Path, metavar="DIR")
    add("--profile", choices=("quick", "line", "paper"), default="line", help="its first params (default: line)")

    add = command("add", "pipeline.add", "copy a folder or a zip of labelled photos in, as a batch")
    add("source", type=Path, metavar="SOURCE")
    add("--batch", metavar="NAME", help="default: the source's name")
    add("--encoding", help="of its classes.txt, its metadata.csv and the names in a zip, as in gbk (default: utf-8)")

    add = command("run", "pipeline.run", "bring what is stale up to date")
    add("step", nargs="?", metavar="STEP", help="stop after it; `status` lists the steps")
    add("--set", dest="changes", action="append", default=[], metavar="KEY=VALUE", help="edit params.yaml first")
    add("--from-champion", action="store_true", help="what is retrained starts from the champion's weights")

    add = command("ci", "ci.ci", "pull, run, push the data and commit; exits with 3 if the candidate is rejected")
    add("--push", action="store_true", help="also push the commit to origin")
    add("--from-champion", action="store_true", help="what is retrained starts from the champion's weights")

    add = command("study", "study.study", "run one of the papers' experiments; the champion is left alone")
    # The help is set afterwards, since argparse would check it by reading the names.
    add("name", choices=_StudyNames(), metavar="NAME").help = "%(choices)s"
    add("--seeds", type=int, metavar="N", help="train each variant this many times")
    add("--full", action=argparse.BooleanOptionalAction, help="the papers' recipes, which want a GPU")
    add("--set", dest="changes", action="append", default=[], metavar="KEY=VALUE", help="as in budget.epochs=20")

    command("status", "pipeline.status", "show what is stale, and why")
    command("compare", "pipeline.compare", "show the table of variants")
    add = command("promote", "pipeline.promote", "make the best model, or an earlier one, the one that grade uses")
    add("--version", type=int, metavar="N", help="roll back to it")
    add("--force", action="store_true", help="even if the gate rejects it")

    add = command("ui", "pipeline.ui", "serve Dagster and MLflow on loopback")
    add("--dagster-port", type=_number(int, 1, 65535), default=3000, metavar="PORT")
    add("--mlflow-port", type=_number(int, 1, 65535), default=5000, metavar="PORT")

    exports = commands.add_parser(
        "export", help="write the dataset, the model, or a grader for a line PC"
    ).add_subparsers(required=True)
    add = command("dataset", "export.dataset", "write the split dataset for other tools", exports)
    add("out", type=Path, metavar="OUT")
    add("--format", dest="form", choices=("coco", "yolo", "voc"), required=True)
    add("--augmented", action="store_true", help="write the training photos as the trainers get them, with the copies")
    add = command("model", "export.model", "write the promoted model as one self-contained folder", exports)
    add("out", type=Path, metavar="OUT")
    add = command("grader", "export.grader", "write a small package that grades with the promoted model", exports)
    add("out", type=Path, metavar="OUT")

    add = command(
        "grade", "grade.grade", "grade photos or a running line, and write a record of each tuber and a report"
    )
    add("inputs", nargs="+", metavar="INPUT", help="photos or folders; or a video file, camera index or stream URL")
    add("--out", type=Path, required=True)
    add("--model", type=Path, metavar="FOLDER", help="from `export model` (default: the workspace's promoted model)")
    add("--rules", type=Path, metavar="YAML", help="keys of params.yaml's grade section, for this run")
    add("--mm-per-pixel", type=_number(float, 1e-6, 1000), metavar="MM", help="gives sizes in millimetres")
    add("--confidence", type=_number(float, 0, 1), help="default: the threshold chosen on validation")
    add("--expect", type=_number(int, 0, 10**9), metavar="N", help="your own count of tubers; another gives review")
    add("--outlines", choices=("network", "matting"), default="network", help="default: network")
    add("--masks", action="store_true", help="photos: also write masks/<stem>.png")
    add("--labels", choices=("voc", "yolo", "labelme"), help="photos: also write the predictions, to be corrected")
    add("--group-pattern", type=_pattern, metavar="REGEX", help=r"photos: joins those of one tuber, as in '(.+)_\d'")
    add("--group-column", metavar="NAME", help="photos: joins those that share this column of metadata.csv")
    add("--video", action="store_true", help="a line: also write annotated.mp4")

    add = command("matte", "photos.matte", "cut one tuber out of a photo, by closed-form matting")
    add("image", type=Path, metavar="IMAGE")
    add("--box", type=_box, metavar="X0,Y0,X1,Y1")
    add("--scribbles", "--trimap", dest="seeds", type=Path, metavar="PNG", help="white is tuber, black is background")
    add("--out", type=Path, required=True, metavar="ALPHA.png")

    command("models", "photos.models", "list every model's name")
    command("step", "stage.step", "run one stage; this is what DVC calls")("name", metavar="STAGE")
    return parser


def _number(kind: Callable[[str], float], lowest: float, highest: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not lowest <= kind(text) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest}")
        return kind(text)

    return number


def _pattern(text: str) -> str:
    from tubergrade.datasets.settings import checked_pattern

    try:
        return checked_pattern(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _box(text: str) -> tuple[float, ...]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("needs four numbers, as in 10,20,300,240") from None
    return x0, y0, x1, y1
