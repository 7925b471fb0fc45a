"""Bring batches into a workspace."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.repository import track
from tubergrade.workspace.params import PARAMS, edit_params
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.rules import complete_table, table_lines
from tubergrade.workspace.workspace import Workspace, fault_of_batch_name


def add(workspace: Workspace, source: Path, batch: str | None = None, encoding: str | None = None) -> str:
    """Copy a folder or a zip under data/raw, and track it. Returns the batch's name."""
    from tubergrade.datasets.sources import copy_source
    from tubergrade.datasets.survey import open_batch
    from tubergrade.datasets.unusable import require_labels

    source = source.resolve()
    batch = batch or re.sub(r"[^\w-]+", "-", source.stem if source.is_file() else source.name).strip("-")
    if fault := fault_of_batch_name(batch):
        raise TubergradeError(f"{fault} with --batch")
    with workspace.locked():
        Pipeline(workspace)
        if batch.casefold() in map(str.casefold, workspace.batches()):
            raise TubergradeError(
                f"the batch '{batch}' exists; name this one with --batch, or correct data/raw/{batch} in place and run"
            )
        if workspace.root.is_relative_to(source):
            raise TubergradeError(f"{source} holds the workspace itself; name the folder of photos")
        with _undone_on_failure(workspace, batch) as staging:
            copy_source(source, staging, encoding)
            if encoding:
                _note_encoding(workspace, batch, encoding)
            workspace.folder("raw").mkdir(parents=True, exist_ok=True)
            staging.rename(workspace.folder("raw", batch))
            require_labels(open_batch(workspace.folder("raw", batch), Pipeline.synced(workspace).params.convert))
            if take_in(workspace, upgrade=True):
                Pipeline.synced(workspace)
    return batch


@contextmanager
def _undone_on_failure(workspace: Workspace, batch: str) -> Iterator[Path]:
    """Yields a folder to copy into. A half-added batch would make every later command fail."""
    staging, params = workspace.scratch / "staging" / "add", (workspace.root / PARAMS).read_bytes()
    shutil.rmtree(staging, ignore_errors=True)
    try:
        yield staging
    except BaseException as error:
        for folder in (staging, workspace.folder("raw", batch)):
            shutil.rmtree(folder, ignore_errors=True)
        (workspace.folder("raw") / f"{batch}.dvc").unlink(missing_ok=True)
        if (workspace.root / PARAMS).read_bytes() != params:
            (workspace.root / PARAMS).write_bytes(params)
        Pipeline.synced(workspace)
        if isinstance(error, TubergradeError):
            raise TubergradeError(f"{error}\nNothing was added.") from None
        raise


def _note_encoding(workspace: Workspace, batch: str, encoding: str) -> None:
    known = {name: told.model_dump(exclude_unset=True) for name, told in workspace.params().convert.batches.items()}
    edit_params(workspace.root / PARAMS, {"convert.batches": known | {batch: {"encoding": encoding}}})


def take_in(workspace: Workspace, upgrade: bool = False) -> bool:
    """Track new batches, and give params.yaml the names and the grades that it lacks. Returns whether it lacked any."""
    batches = workspace.batches()
    for batch in batches:
        folder = workspace.folder("raw", batch)
        if not folder.is_dir():
            raise TubergradeError(f"data/raw/{batch} is missing; `dvc pull` it, or delete data/raw/{batch}.dvc")
        if not folder.with_name(f"{batch}.dvc").exists():
            track(workspace, folder)
    lacked_names = bool(batches) and not workspace.params().convert.classes
    if lacked_names:
        _adopt_names(workspace, batches)
    lacked_grades = complete_table(workspace, upgrade)
    if lacked_grades:
        print(*table_lines(workspace), sep="\n")
    return lacked_names or lacked_grades


def _adopt_names(workspace: Workspace, batches: list[str]) -> None:
    from tubergrade.datasets.survey import names_in

    settings = workspace.params().convert
    classes, defects = names_in([workspace.folder("raw", batch) for batch in batches], settings)
    edit_params(workspace.root / PARAMS, {"convert.classes": classes, "convert.defects": settings.defects or defects})
