"""Write the split dataset for other tools. Reading an export back gives the same boxes, classes and masks."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_json, write_text
from tubergrade.core.images import plain_suffix, read_mask, read_rgb, write_image
from tubergrade.core.names import distinct_stems
from tubergrade.core.samples import Sample
from tubergrade.datasets.formats import coco, legends, voc, yolo
from tubergrade.datasets.layout import METADATA
from tubergrade.reporting.tables import spreadsheet

# Where each format keeps a split's photos and masks.
_FOLDERS = {
    "coco": ("{split}", "masks/{split}"),
    "yolo": ("images/{split}", "masks/{split}"),
    "voc": ("JPEGImages", "SegmentationClass"),
}
_COLOURS = [(0, 0, 0), *((value * 67 % 256, 255 - value * 101 % 256, value * 173 % 256) for value in range(1, 255))]


def export_dataset(
    splits: Mapping[str, Sequence[Sample]], classes: Sequence[str], defects: Sequence[str], form: str, out: Path
) -> None:
    if out.exists() and any(out.iterdir()):
        raise TubergradeError(f"{out} is not empty; name a new folder")
    stems = iter(distinct_stems(sample.source for samples in splits.values() for sample in samples))
    everything: dict[str, Sample] = {}
    for split, samples in splits.items():
        photos, mask_folder = (folder.format(split=split) for folder in _FOLDERS[form])
        named = {}
        for sample, stem in zip(samples, stems, strict=False):
            name = copy_photo(sample.image, out / photos, stem)
            named[f"{photos}/{name}"] = sample
            # Read back, a mask would say that a tuber with no spots drawn is sound.
            if sample.mask and all(tuber.checked for tuber in sample.tubers):
                _copy_mask(sample.mask, out / mask_folder / f"{stem}.png")
            if form == "yolo":
                write_text(out / "labels" / split / f"{stem}.txt", yolo.write(sample, classes).decode())
            elif form == "voc":
                write_text(out / "Annotations" / f"{stem}.xml", voc.write(sample, name).decode())
        if form == "coco":
            write_json(out / f"{split}.json", coco.write(named, classes))
        elif form == "voc":
            write_text(out / "ImageSets" / "Main" / f"{split}.txt", "".join(f"{Path(n).stem}\n" for n in named))
        everything |= named
    if form == "yolo":
        folders = "".join(f"{split}: images/{split}\n" for split in splits)
        write_text(out / "data.yaml", f"{folders}names: {json.dumps(list(classes), ensure_ascii=False)}\n")
    if any(sample.mask for sample in everything.values()):
        write_text(out / legends.LABELMAP, legends.write_labelmap(["background", "sound", *defects], _COLOURS))
    if columns := sorted({column for sample in everything.values() for column in sample.metadata}):
        with spreadsheet(out / METADATA, ["image", *columns]) as add:
            for name, sample in everything.items():
                add([name, *map(sample.metadata.get, columns)])


def copy_photo(source: Path, folder: Path, stem: str) -> str:
    """Byte for byte if every tool shows it the same way; else upright, as a PNG."""
    suffix = plain_suffix(source)
    target = folder / f"{stem}{suffix or '.png'}"
    if suffix:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    else:
        write_image(target, read_rgb(source))
    return target.name


def _copy_mask(source: Path, target: Path) -> None:
    """With a palette, so that people can see it and programs still read its indices."""
    image = Image.fromarray(read_mask(source))
    image.putpalette([channel for colour in _COLOURS for channel in colour])
    target.parent.mkdir(parents=True, exist_ok=True)
    image.save(target)
