"""Each stored format, as its release wrote it: format 1 at commit 6d579e1, and format 2 at 7983e99."""

import csv
import tarfile
from pathlib import Path

import pytest
from builders import write
from commands import call, tubergrade

from tubergrade import Grader
from tubergrade.synthetic.sample import write_sample
from tubergrade.workspace.champion import History
from tubergrade.workspace.lineage import seen_by
from tubergrade.workspace.workspace import Workspace

FIXTURES = Path(__file__).parents[1] / "fixtures"
PHOTOS = "data/raw/day1/images"


@pytest.fixture(params=[1, 2])
def stored(request, tmp_path):
    with tarfile.open(FIXTURES / f"format-{request.param}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    call(tmp_path, "git", "init")
    return tmp_path


def measures(folder):
    with (folder / "tubers.csv").open() as file:
        return [(row["image"], row["class"], row["area_px"], row["damage_ratio"]) for row in csv.DictReader(file)]


def test_its_champion_and_its_export_measure_as_they_did(stored):
    tubergrade(stored, "grade", PHOTOS, "--out", "by-export", "--model", "exported")
    tubergrade(stored, "grade", PHOTOS, "--out", "by-champion")
    assert measures(stored / "by-export") == measures(stored / "by-champion") == measures(stored / "graded") != []


@pytest.mark.slow
def test_it_keeps_its_split_its_versions_and_its_rules_through_an_upgrade(stored):
    workspace, ledger = Workspace(stored), (stored / "splits.csv").read_text()
    table = Grader.load(stored / "exported").card.rules.classes
    assert {"health": "pass", "green": "downgrade", "rot": "reject"}.items() <= table.items()
    write_sample(stored / "day2", 1, seed=1, size=(96, 72))
    tubergrade(stored, "add", "day2")
    assert (workspace.params().format, workspace.params().grade.classes) == (3, table)
    tubergrade(stored, "run", "split")
    assert set(ledger.splitlines()) < set((stored / "splits.csv").read_text().splitlines())
    assert History.read(workspace).champion == 1
    assert len(seen_by(workspace, [1]).pixels) >= ledger.count(",train,")


def test_a_newer_format_is_refused(tmp_path):
    write(tmp_path, {"params.yaml": "format: 4", ".dvc/config": ""})
    assert "newer tubergrade" in tubergrade(tmp_path, "status", fails=True)
