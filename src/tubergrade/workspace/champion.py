"""Numbered models under `models/`, and `champion.json`, which names the one that `grade` uses."""

from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value, read_json, write_json
from tubergrade.evaluation.verdict import Verdict
from tubergrade.grading.rules import TUBER_RULES
from tubergrade.workspace.outputs import CHAMPION
from tubergrade.workspace.workspace import Workspace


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
    chosen, params = workspace.summary("compare"), workspace.params()
    settings = [params.promote.model_dump(), params.rules.model_dump(include=set(TUBER_RULES)), params.convert.aliases]
    return hash_value([chosen["candidate"], chosen["dataset"], history(workspace)["champion"], settings])


def awaits_gate(workspace: Workspace) -> bool:
    """A model that was rejected stays rejected, and one that was rolled back stays rolled back."""
    return candidate_version(workspace) is None and history(workspace).get("gate", {}).get("key") != gate_key(workspace)


def outcome(workspace: Workspace, with_verdict: bool = False) -> str:
    """Which version is in use, and why."""
    record = history(workspace)
    line = "No model has been promoted."
    if entry := record["versions"].get(str(record["champion"])):
        variants = f"detector {entry['detector']}, segmenter {entry['segmenter']}"
        line = f"`grade` uses version {record['champion']}: {variants}."
    if with_verdict and "gate" in record:
        return f"{Verdict(**record['gate']).describe()}\n{line}"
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
