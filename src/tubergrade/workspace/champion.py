"""Numbered models under `models/`, and `champion.json`, which names the one that `grade` uses."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value, write_json
from tubergrade.evaluation.verdict import Verdict
from tubergrade.grading.rules import TUBER_RULES
from tubergrade.workspace.outputs import CHAMPION, Outputs
from tubergrade.workspace.summaries import CompareSummary
from tubergrade.workspace.workspace import Workspace


class Version(BaseModel):
    """One promoted model. The keys with defaults are missing from older formats."""

    candidate: str  # the hash of its exported networks
    detector: str
    segmenter: str
    dataset: str
    seed: int | None = None
    batches: list[str] = Field(default_factory=list)
    figures: dict[str, float] = Field(default_factory=dict)  # the packhouse's


class History(BaseModel):
    """What `champion.json` holds."""

    champion: int | None = None
    versions: dict[int, Version] = Field(default_factory=dict)
    gate: Verdict | None = None  # the latest

    @classmethod
    def read(cls, workspace: Outputs) -> Self:
        path = workspace.root / CHAMPION
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise TubergradeError(f"{path} is not valid JSON, or lacks keys; restore it from git") from None

    def write(self, workspace: Outputs) -> None:
        write_json(workspace.root / CHAMPION, {"champion": self.champion} | self.model_dump(exclude_defaults=True))

    @property
    def current(self) -> Version | None:
        return self.versions.get(self.champion or 0)

    def version_of(self, candidate: str) -> int | None:
        """Give the number of a pair of networks, if it has ever been promoted."""
        return next((number for number, version in self.versions.items() if version.candidate == candidate), None)


def champion_folder(workspace: Workspace) -> Path:
    version = History.read(workspace).champion
    if version is None:
        raise TubergradeError("no model has been promoted yet; train one with `tubergrade run`")
    return _pulled(workspace, version)


def candidate_version(workspace: Workspace) -> int | None:
    """Give the number of the model that `compare` chose, if it has ever been promoted."""
    if workspace.version("compare") is None:
        return None
    return History.read(workspace).version_of(workspace.read(CompareSummary, "compare").candidate)


def gate_key(workspace: Workspace) -> str:
    """Hash all that the gate's verdict depends on."""
    chosen, params = workspace.read(CompareSummary, "compare"), workspace.params()
    settings = [params.promote.model_dump(), params.rules.model_dump(include=set(TUBER_RULES)), params.convert.aliases]
    return hash_value([chosen.candidate, chosen.dataset, History.read(workspace).champion, settings])


def awaits_gate(workspace: Workspace) -> bool:
    """Say whether the candidate is yet to be judged. A rejected one stays rejected, and a rollback stays too."""
    if candidate_version(workspace) is not None:
        return False
    verdict = History.read(workspace).gate
    return verdict is None or verdict.key != gate_key(workspace)


def outcome(workspace: Workspace, with_verdict: bool = False) -> str:
    """Say which version is in use, and why."""
    history = History.read(workspace)
    line = "No model has been promoted."
    if entry := history.current:
        line = f"`grade` uses version {history.champion}: detector {entry.detector}, segmenter {entry.segmenter}."
    if history.gate is None:
        return line
    if with_verdict:
        return f"{history.gate.describe()}\n{line}"
    if workspace.version("compare") and candidate_version(workspace) is None and not awaits_gate(workspace):
        return f"{line} The latest candidate was rejected: {'; '.join(history.gate.objections)}."
    return line


def choose(workspace: Workspace, version: int) -> None:
    """Make an earlier version the champion."""
    history = History.read(workspace)
    if version not in history.versions:
        known = ", ".join(map(str, history.versions)) or "none"
        raise TubergradeError(f"there is no version {version}; there are: {known}")
    _pulled(workspace, version)
    history.champion = version
    history.write(workspace)


def _pulled(workspace: Workspace, version: int) -> Path:
    folder = workspace.root / "models" / str(version)
    if not folder.is_dir():
        raise TubergradeError(f"{folder} is missing; bring it back with `dvc pull` or `dvc checkout`")
    return folder
