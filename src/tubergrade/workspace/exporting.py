"""Copy the champion out of its workspace."""

import shutil
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.grading.model_folder import ModelCard, read_model_card
from tubergrade.inference.cards import CLASSIFIER
from tubergrade.workspace.champion import champion_folder
from tubergrade.workspace.outputs import MODEL_CARD, TRAINED_ON
from tubergrade.workspace.rules import rules_for
from tubergrade.workspace.workspace import Workspace


def export_model(workspace: Workspace, out: Path) -> int:
    """Copy the champion with the rules as they stand now, and return its version."""
    folder = champion_folder(workspace)
    card = read_model_card(folder).model_copy(update={"rules": rules_for(workspace, folder)})
    if out.resolve().is_relative_to((workspace.root / "models").resolve()):
        raise TubergradeError(f"{out} is among the workspace's stored versions; name a folder outside models/")
    if out.exists() and any(out.iterdir()) and not (out / ModelCard.file).exists():
        raise TubergradeError(f"{out} holds other files; name a new or an empty folder")
    # Not every version has these, to replace an earlier export's.
    for name in (MODEL_CARD, CLASSIFIER):
        (out / name).unlink(missing_ok=True)
    for_training = shutil.ignore_patterns("weights", TRAINED_ON)
    shutil.copytree(folder, out, ignore=for_training, dirs_exist_ok=True, copy_function=shutil.copyfile)
    card.write(out)
    return card.version
