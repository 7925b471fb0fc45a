"""Both UIs, in a real browser."""

import subprocess
from contextlib import contextmanager, suppress

import dagster as dg
import psutil
import pytest
from commands import call
from playwright.sync_api import expect
from servers import eventually, free_ports
from test_runs import behind, runs

from tubergrade.core.images import read_rgb, write_image
from tubergrade.pipelines.launch import instance_of
from tubergrade.synthetic.sample import write_sample
from tubergrade.workspace.champion import History
from tubergrade.workspace.mlflow.address import comparison_page
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.processes import stop, tools_environment
from tubergrade.workspace.workspace import Workspace

STALE = "{ assetNodes { assetKey { path } isPartitioned staleStatus } }"


@contextmanager
def serving(workspace):
    ports = list(map(str, free_ports(2)))
    command = ["tubergrade", "ui", "--dagster-port", ports[0], "--mlflow-port", ports[1]]
    with subprocess.Popen(command, cwd=workspace, env=tools_environment(), stdout=subprocess.PIPE, text=True) as ui:
        try:
            yield ui, *(ui.stdout.readline().split()[1] for _ in ports)
        finally:
            stop(ui)


def link(workspace, asset):
    with instance_of(Workspace(workspace)) as instance:
        return (
            instance.get_latest_materialization_event(dg.AssetKey(asset)).asset_materialization.metadata["mlflow"].url
        )


@pytest.fixture
def served(workspace):
    with serving(workspace) as servers:
        yield servers


@pytest.mark.slow
def test_a_dropped_batch_is_trained_on_and_judged_by_the_daemon_even_after_a_kill(workspace):
    edit_params(workspace / "params.yaml", {f"train_{kind}.small.epochs": 1 for kind in ("detector", "segmenter")})
    write_sample(dark := workspace.with_name("dark"), 30, seed=3, size=(320, 240))
    for photo in (dark / "images").iterdir():
        write_image(photo, read_rgb(photo) // 8)
    dark.rename(workspace / "data/raw/dark")
    (workspace / "data/raw/day 4").mkdir()
    opened = Workspace(workspace)
    with serving(workspace) as (ui, _, _):
        eventually((opened.scratch / "staging" / "train_detector@small").exists, 600)
        for process in [psutil.Process(ui.pid), *psutil.Process(ui.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    with serving(workspace), instance_of(opened) as instance:
        gate = dg.AssetCheckKey(dg.AssetKey("promote"), "passed_the_gate")

        def rejection():
            latest = instance.get_latest_asset_check_evaluation_record(gate)
            return latest.status.name == "FAILED" and latest.evaluation.description

        assert "was rejected" in eventually(rejection, 600)
    assert History.read(opened).gate.objections
    assert History.read(opened).champion == 1
    with instance_of(opened) as instance:
        checks = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(dg.AssetKey("audit"), "drift"))
        assert not checks.evaluation.passed and "dark has a brightness" in checks.evaluation.description
        started = instance.get_runs(dg.RunsFilter(tags={"dagster/sensor_name": "new_data"}))
        assert [run.job_name for run in started] == ["train", "train", "prepare_batch"]
        assert started[1].status is dg.DagsterRunStatus.FAILURE


@pytest.mark.slow
def test_materialize_in_dagster_then_compare_in_mlflow(workspace, served, page):
    ui, dagster, mlflow = served
    family = psutil.Process(ui.pid).children(recursive=True)
    assert {c.laddr.ip for child in family for c in child.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}

    def unsynced():
        nodes = page.request.post(f"{dagster}/graphql", data={"query": STALE}).json().get("data") or {}
        return {"/".join(n["assetKey"]["path"]) for n in nodes.get("assetNodes", []) if n["staleStatus"] == "STALE"}

    # The links were stored with the default port.
    eventually(lambda: link(workspace, "compare").startswith(mlflow.partition("#")[0]))
    page.goto(link(workspace, "compare"))
    expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible(timeout=60_000)
    eventually(lambda: not behind(workspace))
    assert not unsynced()

    edit_params(workspace / "params.yaml", {"train_segmenter.small.epochs": 1, "promote.max_drop": 0.2})
    eventually(lambda: {"train_segmenter_small", "promote"} <= unsynced())
    assert "train_detector_small" not in unsynced()
    page.goto(f"{dagster}/assets/train_segmenter_small")
    page.get_by_text("Materialize", exact=True).click(timeout=60_000)
    expect(page.get_by_text("Launched run")).to_be_visible(timeout=60_000)
    eventually(lambda: "train_segmenter@small" not in behind(workspace))

    # What a shell builds, Dagster records by itself.
    call(workspace, "dvc", "--wait-for-lock", "repro", "evaluate_segmenter@small")
    eventually(lambda: "evaluate_segmenter@small" not in behind(workspace))
    page.goto(f"{dagster}/assets/evaluate_segmenter_small")
    expect(page.get_by_text("test_defect_IoU").first).to_be_visible(timeout=60_000)

    both = runs(workspace, "tubergrade-segmenters")
    assert len(both) == 2
    page.goto(mlflow)
    expect(page.get_by_text("tubergrade-segmenters").first).to_be_visible(timeout=60_000)
    page.goto(mlflow.partition("#")[0] + comparison_page(both))
    expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible(timeout=60_000)
    expect(page.get_by_role("rowheader", name="test_set")).to_be_attached(timeout=60_000)

    page.goto(f"{dagster}/assets/evaluate_detector_small?view=lineage")
    expect(page.get_by_text("export_detector_small").first).to_be_visible(timeout=60_000)

    ui.terminate()
    assert ui.wait(30) == 0
    eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in family), 15)
