"""Numbered models under `models/`, and `champion.json`, which names the one that `grade` uses."""

import shutil
from pathlib import Path
from typing import Any

from tubergrade.errors import TubergradeError
from tubergrade.files import read_json, write_json
from tubergrade.workflow.outputs import MANIFEST
from tubergrade.workflow.versioning import track
from tubergrade.workflow.workspace import Workspace

CHAMPION = "champion.json"


def history(workspace: Workspace) -> dict[str, Any]:
    path = workspace.root / CHAMPION
    try:
        return read_json(path) if path.exists() else {"champion": None, "versions": {}}
    except ValueError:
        raise TubergradeError(f"{path} is not valid JSON; restore it from git") from None


def champion_folder(workspace: Workspace) -> Path:
    version = history(workspace)["champion"]
    if version is None:
        raise TubergradeError("no model has been promoted yet; train one with `tubergrade run`")
    return _pulled(workspace, version)


def candidate_version(workspace: Workspace) -> int | None:
    """The number of the model that `compare` chose, if it has ever been promoted."""
    candidate = workspace.version("compare") and workspace.summary("compare")["candidate"]
    known = history(workspace)["versions"].items()
    return next((int(version) for version, entry in known if entry["candidate"] == candidate), None)


def promote(workspace: Workspace, version: int | None = None) -> int:
    """Make this version the champion or, without one, the model that `compare` chose."""
    record = history(workspace)
    if version is None:
        version = candidate_version(workspace) or _register(workspace, record["versions"])
    if str(version) not in record["versions"]:
        raise TubergradeError(f"there is no version {version}; there are: {', '.join(record['versions']) or 'none'}")
    _pulled(workspace, version)
    write_json(workspace.root / CHAMPION, record | {"champion": version})
    return version


def _register(workspace: Workspace, versions: dict[str, Any]) -> int:
    from tubergrade.grading.grader import ModelCard

    chosen, models = workspace.summary("compare"), workspace.root / "models"
    # After checking out an older commit, a later version's folder may still lie here.
    version = 1 + max(map(int, [*versions, *(p.stem for p in models.glob("*") if p.stem.isdecimal())]), default=0)
    staging = workspace.scratch / "staging" / "promote"
    shutil.rmtree(staging, ignore_errors=True)
    for kind in ("detector", "segmenter"):
        exported = workspace.folder(f"export_{kind}", chosen[kind])
        shutil.copytree(exported, staging, ignore=shutil.ignore_patterns(MANIFEST), dirs_exist_ok=True)
    ModelCard(version=version, dataset=chosen["dataset"], rules=workspace.params().grade).write(staging)
    models.mkdir(exist_ok=True)
    track(workspace, staging.rename(models / str(version)))
    versions[str(version)] = {key: chosen[key] for key in ("candidate", "detector", "segmenter", "dataset")}
    return version


def export_model(workspace: Workspace, out: Path) -> int:
    """Copy the champion, with the rules as they stand now."""
    from tubergrade.grading.grader import ModelCard

    card = ModelCard.read(folder := champion_folder(workspace)).model_copy(update={"rules": workspace.params().grade})
    if out.exists() and any(out.iterdir()) and not (out / ModelCard.file).exists():
        raise TubergradeError(f"{out} holds other files; name a new or an empty folder")
    shutil.copytree(folder, out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    card.write(out)
    return card.version


def _pulled(workspace: Workspace, version: int) -> Path:
    folder = workspace.root / "models" / str(version)
    if not folder.is_dir():
        raise TubergradeError(f"{folder} is missing; bring it back with `dvc pull` or `dvc checkout`")
    return folder
