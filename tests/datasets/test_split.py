from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from builders import Read, encoded, pixels, write
from hypothesis import given, settings
from hypothesis import strategies as st

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import read_rgb
from tubergrade.core.samples import SPLITS, Sample, Tuber
from tubergrade.datasets.ingest import read_thumbnails
from tubergrade.datasets.leakage import leaks
from tubergrade.datasets.ledger import Ledger
from tubergrade.datasets.settings import SplitSettings
from tubergrade.datasets.split import assign_splits
from tubergrade.synthetic.tuber import Body

THUMBNAILS = {str(number): pixels(number, (48, 48)) for number in range(1804)}


def sample(number, name=None, label="health", **metadata):
    tubers = (Tuber((0, 0, 9, 9), label),)
    return Sample("b", name or f"{number}.jpg", Path(), str(number), (80, 60), tubers, metadata=metadata)


def splits(samples, ledger=None, **options):
    assigned = assign_splits(samples, THUMBNAILS, ledger or Ledger(0), SplitSettings(**options))
    sides = {split: [s for s, given in zip(samples, assigned, strict=True) if given.split == split] for split in SPLITS}
    assert not leaks(sides, THUMBNAILS, SplitSettings(**options))
    return {s.source: given.split for s, given in zip(samples, assigned, strict=True)}


def groups_of(folder, images):
    files = {f"{name}.jpg": data for name, data in images.items()} | {f"{name}.txt": "" for name in images}
    result = Read(write(folder / "b", files))
    assigned = assign_splits(result.samples, read_thumbnails(result.out), Ledger(0), SplitSettings())
    return {Path(s.source).stem: given.group for s, given in zip(result.samples, assigned, strict=True)}


def test_the_papers_1804_photos_split_as_in_the_paper_and_by_class():
    samples = [sample(n, label="rare" if n % 41 == 0 else f"class {n % 5}") for n in range(1804)]
    placed = splits(samples)
    assert Counter(placed.values()) == pytest.approx({"train": 1082, "val": 361, "test": 361}, abs=1)
    rare = Counter(placed[s.source] for s in samples[::41])
    assert rare == pytest.approx({"train": 26.4, "val": 8.8, "test": 8.8}, abs=1)
    assert placed == splits(samples[::-1]) != splits(samples, seed=1)


@settings(max_examples=8)
@given(st.randoms(use_true_random=True), st.lists(st.integers(20, 1100), min_size=1, max_size=4))
def test_no_photo_changes_sides_as_batches_arrive_and_labels_are_corrected(tmp_path_factory, rng, arrivals):
    numbers = rng.sample(range(1200), 1200)
    samples = [sample(n, f"{n // 2 if n < 300 else n}_jpg.rf.{n}.jpg", rng.choice("aaabbc")) for n in numbers]
    path, before = tmp_path_factory.mktemp("ledger") / "splits.csv", {}
    for count in [*sorted(arrivals), 1200]:
        present = [replace(s, tubers=()) if rng.random() < 0.1 else s for s in rng.sample(samples[:count], count)]
        now = splits(present, ledger := Ledger.read(path, 0))
        ledger.write(path)
        assert before.items() <= now.items()
        before = now
    shares = Counter(before.values())
    assert [shares[split] / 12 for split in SPLITS] == pytest.approx([60, 20, 20], abs=1.5)


@pytest.mark.parametrize("options", [{"group_pattern": r"tuber(\d+)_"}, {"group_column": "Lot"}])
def test_a_users_groups_stay_together(options):
    placed = splits([sample(n, f"tuber{n % 12}_{n}.jpg", lot=str(n % 12)) for n in range(60)], **options)
    assert len({(name.split("_")[0], split) for name, split in placed.items()}) == 12


def test_a_photo_that_links_two_sides_is_set_aside_and_training_gives_way():
    samples, ledger = [sample(n, f"{n}.rf.a.jpg") for n in range(20)], Ledger(0)
    placed = splits(samples, ledger)
    trained, held = (next(s for s in samples if placed[s.source] == split) for split in ("train", "test"))
    link = replace(sample(99, f"{held.pixels}.rf.b.jpg"), metadata={"lot": "x"})
    samples = [replace(s, metadata={"lot": "x"}) if s is trained else s for s in samples]
    changed = {link.source: "set aside", trained.source: "withheld"}
    assert splits([*samples, link], ledger, group_column="lot") == placed | changed
    assert splits(samples, ledger)[trained.source] == "withheld"


def test_a_folders_own_split_is_trusted_only_when_asked():
    samples = [sample(n, f"{('train', 'valid', 'test')[n % 3]}/{n}.jpg") for n in range(30)]
    assert Counter(splits(samples).values())["train"] == 18
    assert all(name.startswith(split) for name, split in splits(samples, trust_folders=True).items())


def test_too_few_groups_is_an_error():
    with pytest.raises(TubergradeError, match="too few groups"):
        splits([sample(n, f"{n % 2}.rf.{n}.jpg") for n in range(10)])


@pytest.mark.parametrize("sides", list(combinations(SPLITS, 2)))
@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        (sample(1, "a.rf.1.jpg"), sample(2, "x/a.rf.2.jpg"), {}),
        (sample(1, "a.jpg"), sample(1, "b.jpg"), {}),
        (sample(1, "a.jpg"), sample("turned", "b.jpg"), {}),
        (sample(1, "t7_1.jpg"), sample(2, "t7_2.jpg"), {"group_pattern": r"t(\d+)_"}),
        (sample(1, plot="A"), sample(2, plot="a"), {"group_column": "Plot"}),
    ],
)
def test_the_leakage_check_sees_each_kind_of_leak_between_any_two_splits(sides, first, second, options):
    thumbnails = THUMBNAILS | {"turned": np.rot90(THUMBNAILS["1"]).clip(3) - 3}
    placed = {sides[0]: [sample(5), first], sides[1]: [second, sample(6)]}
    leaked = [f"{first.name} ({sides[0]}) and {second.name} ({sides[1]})"]
    assert leaks(placed, thumbnails, SplitSettings(**options)) == leaked
    assert not leaks({sides[0]: [first, second], sides[1]: [sample(6)]}, thumbnails, SplitSettings(**options))


def split_again(path, samples, **options):
    ledger = Ledger.read(path, 0, SplitSettings(**options).grouping())
    placed = splits(samples, ledger, **options)
    ledger.write(path)
    return placed


@pytest.mark.parametrize(
    "options", [{"group_pattern": r"tuber(\d+)_"}, {"group_column": "lot"}, {"trust_folders": True}]
)
def test_a_late_grouping_gives_a_clean_full_split_and_keeps_the_old_one(tmp_path, capsys, options):
    samples = [sample(n, f"{SPLITS[n % 3]}/tuber{n % 30}_{n}.jpg", lot=str(n % 30)) for n in range(120)]
    before = split_again(path := tmp_path / "splits.csv", samples)
    assert "afresh" not in capsys.readouterr().err
    assert split_again(path, samples, **options) == splits(samples, **options) != before
    assert "Scores start afresh" in capsys.readouterr().err
    assert set(split_again(path, samples, **options).values()) == set(SPLITS)
    assert split_again(path, samples) == before and not capsys.readouterr().err


def test_a_ledger_from_before_groupings_were_recorded_keeps_its_split(tmp_path, capsys):
    samples, options = [sample(n, f"tuber{n % 30}_{n}.jpg") for n in range(120)], {"group_pattern": r"tuber(\d+)_"}
    splits(samples[:20], ledger := Ledger(0), **options)
    before = splits(samples, ledger, **options)
    ledger.write(path := tmp_path / "splits.csv")
    assert path.read_text().startswith("seed,pixels,side,photo\n")
    assert split_again(path, samples, **options) == before != splits(samples, **options)
    assert not capsys.readouterr().err


def test_validation_gives_way_where_corrected_metadata_ties_it_to_test():
    samples, ledger = [sample(n, lot=str(n)) for n in range(20)], Ledger(0)
    placed = splits(samples, ledger, group_column="lot")
    val, test = (next(s for s in samples if placed[s.source] == split) for split in ("val", "test"))
    samples = [replace(s, metadata=test.metadata) if s is val else s for s in samples]
    assert splits(samples, ledger, group_column="lot") == placed | {val.source: "set aside"}


@pytest.mark.parametrize("number", range(4))
def test_resized_recompressed_and_flipped_copies_are_one_group(tmp_path, request, number):
    rgb = read_rgb(request.getfixturevalue("sample") / "images" / f"synthetic-0-00{number}.jpg")
    copies = [rgb, cv2.resize(rgb, (200, 150)), cv2.resize(rgb, (256, 256)), rgb[:, ::-1], np.rot90(rgb)]
    images = {f"copy{n}": encoded(copy, "JPEG", quality=90 - 12 * n) for n, copy in enumerate(copies)}
    groups = groups_of(tmp_path, images | {f"other{n}": encoded(pixels(n)) for n in range(3)})
    assert len({groups[name] for name in images}) == 1 and len(set(groups.values())) == 4


@pytest.mark.parametrize("length", [50, 130])
def test_sound_tubers_at_one_spot_on_one_belt_stay_apart(tmp_path, length):
    images = {}
    for number in range(40):
        sprite, belt = Body(np.random.default_rng(number), "health", length).sprite(), np.full((240, 320, 3), 30.0)
        spot = belt[30 : 30 + len(sprite.alpha), 70 : 70 + len(sprite.alpha)]
        spot += sprite.alpha[..., None] * (sprite.colour - spot)
        images[str(number)] = encoded(belt.clip(0, 255).astype(np.uint8), "JPEG")
    assert max(Counter(groups_of(tmp_path, images).values()).values()) <= 2


@given(st.sets(st.integers(0, 59), max_size=40), st.booleans())
def test_unverified_predictions_never_enter_validation_or_test(predicted, trust_folders):
    options, ledger = {"group_pattern": r"(\d+)_", "trust_folders": trust_folders}, Ledger(0)
    first = [sample(n, f"{SPLITS[n % 3]}/{n}_.jpg") for n in range(60, 70)]
    splits(first, ledger, **options)
    later = [replace(sample(n, f"val/{n // 2}_{n}.jpg"), verified=n not in predicted) for n in range(60)]
    again = [replace(given, source=f"again/{given.source}", verified=False) for given in first]
    placed = splits([*first, *later, *again], ledger, **options)
    assert {placed[given.source] for given in later if not given.verified} <= {"train", "unverified"}
    assert {placed[given.source] for given in again} == {"unverified"}
    assert all(placed[later[n].source] == "train" for n in predicted if n ^ 1 in predicted)
