import shutil
from pathlib import Path

from commands import call

from tubergrade.pipelines.build import build_definitions
from tubergrade.workspace.create import create, template_files
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace

ROOT = Path(__file__).parents[2]


def step_of(key):
    return key.path[-1].removesuffix("_small")


def test_the_asset_graph(tmp_path):
    workspace = create(tmp_path, "quick")
    assets = build_definitions(Pipeline.synced(workspace)).resolve_asset_graph()
    parents = {
        step_of(key): " ".join(sorted(map(step_of, assets.get(key).parent_keys))) for key in assets.get_all_asset_keys()
    }
    assert parents == {
        "ingest": "",
        "convert": "ingest",
        "matte": "convert ingest",
        "split": "convert ingest",
        "augment": "split",
        "audit": "augment convert ingest split",
        "scenes": "matte split",
        "train_detector": "augment scenes",
        "export_detector": "split train_detector",
        "evaluate_detector": "audit export_detector split",
        "train_segmenter": "augment matte",
        "export_segmenter": "split train_segmenter",
        "evaluate_segmenter": "audit export_segmenter matte split",
        "compare": "evaluate_detector evaluate_segmenter matte split",
        "promote": "compare",
    }


def test_the_repository_is_a_workspace_with_the_line_profile(tmp_path):
    for name, text in template_files("line").items():
        assert text in (ROOT / name).read_text(), name
    for name in ("params.yaml", "dagster.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    Pipeline.synced(Workspace(tmp_path))
    assert (tmp_path / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()


def test_a_new_workspace_is_committed_and_asks_for_photos(tmp_path):
    create(tmp_path, "line")
    assert not call(tmp_path, "git", "status", "--porcelain")
    assert "tubergrade add" in call(tmp_path, "dvc", "repro", fails=True)
