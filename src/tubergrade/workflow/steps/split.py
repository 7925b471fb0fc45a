"""Assign all batches' photos to training, validation and test."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from tubergrade.datasets.groups import leaks
from tubergrade.datasets.ingest import read_thumbnails
from tubergrade.datasets.ledger import Ledger
from tubergrade.datasets.samples import SPLITS, Sample, read_samples, write_samples
from tubergrade.datasets.settings import SplitSettings
from tubergrade.datasets.split import ASSIGNMENTS, REASONS, split
from tubergrade.files import hash_file, hash_value, write_json, write_text
from tubergrade.tables import markdown
from tubergrade.workflow.outputs import LEDGER, TABLE, Job, Summary, check


def run(job: Job, settings: SplitSettings) -> Summary:
    samples = [s for batch in job.batches for s in read_samples(job.folder("convert", batch), job.folder("raw", batch))]
    thumbnails = {k: v for batch in job.batches for k, v in read_thumbnails(job.folder("ingest", batch)).items()}
    names = job.summary("convert", job.batches[0])
    ledger = Ledger.read(job.root / LEDGER, settings.seed)
    assigned = list(zip(samples, split(samples, thumbnails, ledger, settings), strict=True))
    ledger.write(job.root / LEDGER)

    write_json(job.out / ASSIGNMENTS, {sample.name: asdict(own) for sample, own in assigned})
    sides = {side: [sample for sample, own in assigned if own.side == side] for side in SPLITS}
    for side, own in sides.items():
        (job.out / side).mkdir()
        write_samples(job.out / side, (_relative(sample, job) for sample in own))
    counts = {side: Counter(tuber.label for sample in own for tuber in sample.tubers) for side, own in sides.items()}
    table = [{"class": name, **{side: counts[side][name] for side in SPLITS}} for name in names["classes"]]
    write_text(job.out / TABLE, markdown(table))

    leaked = leaks([(sample, own.side, own.group) for sample, own in assigned])
    lacking = [f"{row['class']} in {side}" for row in table for side in SPLITS if not row[side]]
    hashes = {side: _content_hash(own) for side, own in sides.items()}
    return {
        **{side: len(own) for side, own in sides.items()},
        "left_out": sum(own.side in REASONS for _, own in assigned),
        "groups": len({own.group for _, own in assigned}),
        "dataset": hash_value([hashes, names["classes"], names["defects"]]),
        "test_set": hashes["test"],
        "classes": names["classes"],
        "defects": names["defects"],
        "checks": {
            "leakage": check(not leaked, f"Trained on and also held out: {', '.join(leaked[:20]) or 'nothing'}"),
            "class_coverage": check(not lacking, f"Classes with no tuber: {', '.join(lacking) or 'none'}"),
        },
    }


def _relative(sample: Sample, job: Job) -> Sample:
    mask = sample.mask and Path("../..", sample.mask.relative_to(job.root / "data"))
    return replace(sample, image=Path(sample.name), mask=mask)


def _content_hash(samples: list[Sample]) -> str:
    """Of pixels and labels alone: renaming a file does not make another dataset."""
    contents = ([s.pixels, [vars(t) for t in s.tubers], s.mask and hash_file(s.mask)] for s in samples)
    return hash_value(sorted(map(hash_value, contents)))
