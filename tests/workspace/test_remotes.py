"""Pulling and pushing beside other people's work, with a folder as each remote."""

import pytest
from builders import write
from commands import call

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.create import create
from tubergrade.workspace.dvc.remotes import pull_data, push_commit, push_data
from tubergrade.workspace.dvc.repository import AUTHOR, dvc_status, git, track
from tubergrade.workspace.workspace import Workspace

FILES = {"a.txt": "a", "b.txt": "b"}


def commit(root, files):
    git(write(root, files), "add", ".")
    git(root, *AUTHOR, "commit", "--message=Change")


def contents(workspace):
    return {path.name: path.read_text() for path in workspace.folder("raw", "day1").iterdir()}


@pytest.fixture
def clones(tmp_path):
    """Two workspaces at one commit, with its batch."""
    ours = create(tmp_path / "ours", "quick")
    call(ours.root, "dvc", "remote", "add", "--default", "store", tmp_path / "store")
    track(ours, write(ours.folder("raw", "day1"), FILES))
    push_data(ours)
    commit(ours.root, {})
    git(tmp_path, "clone", "--bare", "ours", "origin")
    git(ours.root, "remote", "add", "origin", str(tmp_path / "origin"))
    git(tmp_path, "clone", "origin", "theirs")
    pull_data(theirs := Workspace(tmp_path / "theirs"))
    assert contents(theirs) == FILES
    return ours, theirs


def test_a_correction_outlives_a_pull_and_reaches_the_other_clone(clones):
    ours, theirs = clones
    (ours.folder("raw", "day1") / "a.txt").unlink()
    pull_data(ours)
    assert contents(ours) == {"b.txt": "b"}
    write(ours.folder("raw", "day1"), {"b.txt": "corrected"})
    pull_data(ours)
    assert contents(ours) == {"b.txt": "corrected"} and "data/raw/day1.dvc" not in dvc_status(ours)

    push_data(ours)
    commit(ours.root, {})
    push_commit(ours.root)
    git(theirs.root, "pull")
    pull_data(theirs)
    assert contents(theirs) == {"b.txt": "corrected"}
    git(theirs.root, "checkout", "HEAD~")
    pull_data(theirs)
    assert contents(theirs) == FILES


def test_a_result_lands_on_top_of_a_newer_commit_or_else_on_a_branch(clones, tmp_path):
    ours, theirs = (clone.root for clone in clones)
    commit(theirs, {"notes.txt": "theirs"})
    push_commit(theirs)
    commit(ours, {"result.txt": "ours"})
    push_commit(ours)
    assert {"notes.txt", "result.txt"} <= set(git(tmp_path / "origin", "ls-tree", "--name-only", "main").split())

    commit(theirs, {"result.txt": "theirs"})
    with pytest.raises(TubergradeError, match="merge the branch retrained-") as refusal:
        push_commit(theirs)
    branch = str(refusal.value).split()[-1]
    shown = [git(tmp_path / "origin", "show", f"{name}:result.txt") for name in ("main", branch)]
    assert shown == ["ours", "theirs"]
