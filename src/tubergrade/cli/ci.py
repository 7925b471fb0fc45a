"""One unattended retraining: pull, run, report, push and commit."""

import os
import sys
from pathlib import Path

from tubergrade.cli import pipeline
from tubergrade.workspace.champion import History, outcome
from tubergrade.workspace.dvc.remotes import has_remote, pull_data, push_commit, push_data
from tubergrade.workspace.dvc.repository import author_of, git
from tubergrade.workspace.outputs import CHAMPION, LEDGER, TABLE
from tubergrade.workspace.params import PARAMS
from tubergrade.workspace.workspace import Workspace

_RECORDS = ("dvc.lock", "dvc.yaml", "code.yaml", PARAMS, LEDGER, CHAMPION, "data/raw", "models", "studies")


def ci(place: Path, push: bool, from_champion: bool) -> int:
    workspace = Workspace.find(place)
    with workspace.locked():
        if shared := has_remote(workspace):
            pull_data(workspace)
        else:
            print("There is no default DVC remote, so the data and the models stay here", file=sys.stderr)
        before = History.read(workspace)
        pipeline.run(place, from_champion=from_champion)
        after = History.read(workspace)
        judged = after.gate != before.gate
        rejected = judged and after.champion == before.champion
        promoted = after.champion != before.champion
        title = "Promote no model"
        if after.champion:
            title = f"{'Promote' if promoted else 'Keep'} version {after.champion}"
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                variants = (workspace.folder("compare") / TABLE).read_text("utf-8")
                file.write(f"# {title}\n\n{outcome(workspace, judged)}\n\n{variants}")
        # The data go first, so that no commit ever points to nothing.
        if shared:
            push_data(workspace)
        _commit(workspace.root, f"{title}: the candidate was rejected" if rejected else title)
    if push:
        push_commit(workspace.root)
    return pipeline.REJECTED if rejected else 0


def _commit(root: Path, message: str) -> None:
    paths = [name for name in _RECORDS if (root / name).exists()]
    git(root, "add", "--", *paths)
    if git(root, "diff", "--cached", "--name-only", "--", *paths):
        git(root, *author_of(root), "commit", f"--message={message}", "--", *paths)
        print(f"Committed: {message}")
