"""Numbered models under `models/`, and `champion.json`, which names the one that `grade` uses."""

from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value, read_json, write_json
from tubergrade.evaluation.verdict import describe
from tubergrade.workspace.workspace import Workspace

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


def gate_key(workspace: Workspace) -> str:
    """All that the gate's verdict depends on."""
    chosen, settings = workspace.summary("compare"), workspace.params().promote.model_dump()
    return hash_value([chosen["candidate"], chosen["dataset"], history(workspace)["champion"], settings])


def awaits_gate(workspace: Workspace) -> bool:
    """A model that was rejected stays rejected, and one that was rolled back stays rolled back."""
    return candidate_version(workspace) is None and history(workspace).get("gate", {}).get("key") != gate_key(workspace)


def outcome(workspace: Workspace, with_verdict: bool = False) -> str:
    """Which version is in use, and why."""
    record = history(workspace)
    if record["champion"] is None:
        return "No model has been promoted."
    entry = record["versions"][str(record["champion"])]
    line = f"`grade` uses version {record['champion']}: detector {entry['detector']}, segmenter {entry['segmenter']}."
    if with_verdict and "gate" in record:
        return f"{describe(record['gate'])}\n{line}"
    if workspace.version("compare") and candidate_version(workspace) is None and not awaits_gate(workspace):
        return f"{line} The latest candidate was rejected: {'; '.join(record['gate']['objections'])}."
    return line


def choose(workspace: Workspace, version: int) -> None:
    """Make an earlier version the champion."""
    record = history(workspace)
    if str(version) not in record["versions"]:
        raise TubergradeError(f"there is no version {version}; there are: {', '.join(record['versions']) or 'none'}")
    _pulled(workspace, version)
    write_json(workspace.root / CHAMPION, record | {"champion": version})


def _pulled(workspace: Workspace, version: int) -> Path:
    folder = workspace.root / "models" / str(version)
    if not folder.is_dir():
        raise TubergradeError(f"{folder} is missing; bring it back with `dvc pull` or `dvc checkout`")
    return folder
