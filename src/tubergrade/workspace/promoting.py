"""Make the model that `compare` chose the champion, if it passes the gate."""

import shutil
from pathlib import Path
from typing import Any

from tubergrade.core.files import read_json, write_json, write_text
from tubergrade.datasets.ledger import WITHHELD, Ledger
from tubergrade.datasets.split import ASSIGNMENTS
from tubergrade.evaluation.gate import judge
from tubergrade.evaluation.verdict import Verdict
from tubergrade.grading.grader import ModelCard
from tubergrade.workspace.champion import CHAMPION, candidate_version, champion_folder, choose, gate_key, history
from tubergrade.workspace.datasets import outlined_sides
from tubergrade.workspace.dvc.repository import track
from tubergrade.workspace.modelcard import model_card
from tubergrade.workspace.outputs import LEDGER, MANIFEST, MODEL_CARD, WEIGHTS
from tubergrade.workspace.workspace import Workspace


def promote(workspace: Workspace, force: bool = False) -> bool:
    """Whether it is the champion now. The first model has nothing to be held against."""
    record, known = history(workspace), candidate_version(workspace)
    if known and (force or known == record["champion"]):
        choose(workspace, known)
        return True
    staging, verdict = _assemble(workspace), None
    if record["champion"] is not None:
        verdict = record["gate"] = _judge(workspace, staging, record)
    if passed := force or not (verdict and verdict["objections"]):
        record["champion"] = known or _keep(workspace, staging, record["versions"], verdict)
    write_json(workspace.root / CHAMPION, record)
    return passed


def _assemble(workspace: Workspace) -> Path:
    chosen, staging = workspace.summary("compare"), workspace.scratch / "staging" / "promote"
    shutil.rmtree(staging, ignore_errors=True)
    (staging / "weights").mkdir(parents=True)
    for kind in ("detector", "segmenter"):
        exported = workspace.folder(f"export_{kind}", chosen[kind])
        shutil.copytree(exported, staging, ignore=shutil.ignore_patterns(MANIFEST), dirs_exist_ok=True)
        trained = workspace.folder(f"train_{kind}", chosen[kind]) / WEIGHTS
        shutil.copyfile(trained, staging / "weights" / f"train_{kind}.safetensors")
    return staging


def _judge(workspace: Workspace, candidate: Path, record: dict[str, Any]) -> Verdict:
    params, entry = workspace.params(), record["versions"][str(record["champion"])]
    # After a new split.seed, the champion has been trained on some of today's held-out photos.
    ledger = Ledger.read(workspace.root / LEDGER, entry.get("seed", params.split.seed))
    held_out = outlined_sides(workspace, workspace.batches())
    sides = {
        side: [s for s, then in zip(own, ledger.sides(own), strict=True) if then not in ("train", WITHHELD)] or own
        for side, own in zip(("val", "test"), held_out, strict=True)
    }
    assigned = read_json(workspace.folder("split") / ASSIGNMENTS)
    groups, kinds = [assigned[sample.name]["group"] for sample in sides["val"]], len(params.convert.defects)
    verdict = judge(
        candidate, champion_folder(workspace), sides, groups, kinds, entry.get("batches", ()), params.promote
    )
    return {"key": gate_key(workspace), "against": record["champion"], **verdict}


def _keep(workspace: Workspace, staging: Path, versions: dict[str, Any], verdict: Verdict | None) -> int:
    chosen, models, params = workspace.summary("compare"), workspace.root / "models", workspace.params()
    # After checking out an older commit, a later version's folder may still lie here.
    version = 1 + max(map(int, [*versions, *(p.stem for p in models.glob("*") if p.stem.isdecimal())]), default=0)
    ModelCard(version=version, dataset=chosen["dataset"], rules=params.grade).write(staging)
    write_text(staging / MODEL_CARD, model_card(workspace, version, verdict))
    models.mkdir(exist_ok=True)
    track(workspace, staging.rename(models / str(version)))
    versions[str(version)] = {key: chosen[key] for key in ("candidate", "detector", "segmenter", "dataset")}
    versions[str(version)] |= {"seed": params.split.seed, "batches": workspace.batches()}
    return version
