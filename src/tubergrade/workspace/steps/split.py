"""Assign all batches' photos to training, validation and test."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from tubergrade.core.files import hash_file, hash_value, write_json, write_text
from tubergrade.core.samples import SPLITS, Sample, read_samples, write_samples
from tubergrade.datasets.groups import leaks
from tubergrade.datasets.ingest import read_thumbnails
from tubergrade.datasets.ledger import Ledger
from tubergrade.datasets.settings import SplitSettings
from tubergrade.datasets.split import ASSIGNMENTS, REASONS, split
from tubergrade.reporting.tables import markdown
from tubergrade.workspace.lineage import seen_by
from tubergrade.workspace.outputs import LEDGER, TABLE, StepContext, Summary, check


def run(context: StepContext, settings: SplitSettings) -> Summary:
    samples = [
        s
        for batch in context.batches
        for s in read_samples(context.folder("convert", batch), context.folder("raw", batch))
    ]
    thumbnails = {
        k: v for batch in context.batches for k, v in read_thumbnails(context.folder("ingest", batch)).items()
    }
    names = context.summary("convert", context.batches[0])
    ledger = Ledger.read(context.root / LEDGER, settings.seed)
    seen = seen_by(context, context.ancestors)
    assigned = list(zip(samples, split(samples, thumbnails, ledger, settings, seen), strict=True))
    ledger.write(context.root / LEDGER)

    write_json(context.out / ASSIGNMENTS, {sample.name: asdict(own) for sample, own in assigned})
    sides = {side: [sample for sample, own in assigned if own.side == side] for side in SPLITS}
    for side, own in sides.items():
        (context.out / side).mkdir()
        write_samples(context.out / side, (_relative(sample, context) for sample in own))
    counts = {side: Counter(tuber.label for sample in own for tuber in sample.tubers) for side, own in sides.items()}
    table = [{"class": name, **{side: counts[side][name] for side in SPLITS}} for name in names["classes"]]
    write_text(context.out / TABLE, markdown(table))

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


def _relative(sample: Sample, context: StepContext) -> Sample:
    mask = sample.mask and Path("../..", sample.mask.relative_to(context.root / "data"))
    return replace(sample, image=Path(sample.name), mask=mask)


def _content_hash(samples: list[Sample]) -> str:
    """Of pixels and labels alone: renaming a file does not make another dataset."""
    contents = ([s.pixels, [vars(t) for t in s.tubers], s.mask and hash_file(s.mask)] for s in samples)
    return hash_value(sorted(map(hash_value, contents)))
