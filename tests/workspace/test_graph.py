import shutil
from pathlib import Path

import pytest
from commands import call

import tubergrade
from tubergrade.pipelines.build import build_definitions
from tubergrade.workspace.code import files_of
from tubergrade.workspace.create import create, template_files
from tubergrade.workspace.graph import PROMOTE, STEPS
from tubergrade.workspace.workspace import Workspace

ROOT, PACKAGE = Path(__file__).parents[2], Path(tubergrade.__file__).parent


def test_the_asset_graph(tmp_path):
    workspace = create(tmp_path, "quick")
    assets = build_definitions(workspace, workspace.sync()[1]).resolve_asset_graph()
    parents = {
        key.to_user_string().removesuffix("/small"): " ".join(sorted(p.path[0] for p in assets.get(key).parent_keys))
        for key in assets.get_all_asset_keys()
    }
    assert parents == {
        "ingest": "",
        "convert": "ingest",
        "matte": "convert ingest",
        "split": "convert ingest",
        "augment": "split",
        "audit": "augment convert ingest split",
        "train_detector": "augment",
        "export_detector": "split train_detector",
        "evaluate_detector": "audit export_detector split",
        "train_segmenter": "augment matte",
        "export_segmenter": "split train_segmenter",
        "evaluate_segmenter": "audit export_segmenter matte split",
        "compare": "evaluate_detector evaluate_segmenter matte split",
        "promote": "compare",
    }


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("matting/solver.py", {"matte", "compare", "study"}),
        ("models/detection/blocks.py", {"train_detector", "export_detector"}),
        ("models/segmentation/cbam.py", {"train_segmenter", "export_segmenter"}),
        ("templates/pages/parts.html", {"audit"}),
        ("grading/rules.py", {"compare"}),
        ("grading/verdict.py", set()),
        ("evaluation/gate.py", set()),
    ],
)
def test_a_step_depends_on_the_code_that_it_runs(file, steps):
    assert {step for step in STEPS if step != PROMOTE and PACKAGE / file in files_of(step)} == steps


def test_the_repository_is_a_workspace_with_the_line_profile(tmp_path):
    for name, text in template_files("line").items():
        assert text in (ROOT / name).read_text(), name
    for name in ("params.yaml", "dagster.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    Workspace(tmp_path).sync()
    assert (tmp_path / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()


def test_a_new_workspace_is_committed_and_asks_for_photos(tmp_path):
    create(tmp_path, "line")
    assert not call(tmp_path, "git", "status", "--porcelain")
    assert "tubergrade add" in call(tmp_path, "dvc", "repro", fails=True)
