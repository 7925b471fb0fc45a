"""These need the public sets that docs/results.md names, in the folder TUBERGRADE_DATA."""

from collections import defaultdict
from pathlib import Path

import pytest
from builders import Read, write

from tubergrade.datasets.ingest import read_thumbnails
from tubergrade.datasets.ledger import Ledger
from tubergrade.datasets.settings import ConvertSettings, SplitSettings
from tubergrade.datasets.split import assign_splits
from tubergrade.datasets.survey import names_in

pytestmark = pytest.mark.slow


def read_set(folder, tmp_path):
    (link := tmp_path / folder.name).symlink_to(folder)
    return Read(link, *names_in([link], ConvertSettings()))


def test_voc_gives_1096_boxes_and_two_reported(shared_data, tmp_path):
    result = read_set(shared_data / "voc", tmp_path)
    assert sum(map(len, result.tubers.values())) == 1096
    assert sum("no area" in problem.message for problem in result.done.problems) == 2


def test_every_leaf_has_its_outline_and_its_mask(shared_data, tmp_path):
    result = read_set(shared_data / "leaves", tmp_path)
    assert sum(bool(sample.mask and sample.tubers[0].outline) for sample in result.samples) == 450


def test_the_trays_57_outlines_are_read_from_coco(shared_data, tmp_path):
    trays = shared_data / "trays"
    files = {path.name: path.read_bytes() for path in [trays / "outlines.json", *trays.glob("photos/*")]}
    folder = write(tmp_path / "day1", files)
    samples = Read(folder, *names_in([folder], ConvertSettings())).samples
    assert sum(bool(tuber.outline) for sample in samples for tuber in sample.tubers) == 57


def test_no_source_name_of_the_potatoes_is_in_two_splits(shared_data, tmp_path):
    result = read_set(shared_data / "potatoes", tmp_path)
    assigned = assign_splits(result.samples, read_thumbnails(result.out), Ledger(0), SplitSettings())
    folders, splits = defaultdict(set), defaultdict(set)
    for sample, given in zip(result.samples, assigned, strict=True):
        name = Path(sample.source).name.partition(".rf.")[0]
        folders[name].add(Path(sample.source).parts[0])
        splits[name].add(given.split)
    assert sum(len(given) > 1 for given in folders.values()) == 91
    assert all(len(given) == 1 for given in splits.values())
