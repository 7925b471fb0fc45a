"""Training, validation and test photos."""

from tubergrade.assets.convert import convert
from tubergrade.assets.ingest import ingest
from tubergrade.core.errors import TubergradeError
from tubergrade.core.wording import some_of
from tubergrade.datasets.settings import SplitSettings
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import LEDGER, TABLE
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import Check, ConvertSummary, SplitSummary


@step(
    deps=[ingest, convert],
    params=SplitSettings,
    checks=["leakage"],
    warnings=["class_coverage"],
    keeps=[LEDGER],
    reads_ancestors=True,
    is_light=True,
)
def split(context: StepContext, settings: SplitSettings) -> SplitSummary:
    """Assign each photo to training, validation or test. Copies stay together, and new photos move no old one."""
    from tubergrade.core.files import hash_value, write_text
    from tubergrade.core.images import Array
    from tubergrade.datasets.ingest import read_thumbnails
    from tubergrade.datasets.leakage import leaks
    from tubergrade.datasets.ledger import Ledger
    from tubergrade.datasets.split import assign_splits
    from tubergrade.datasets.split_files import content_hash, tubers_by_class, write_split
    from tubergrade.reporting.tables import markdown
    from tubergrade.workspace.lineage import seen_by

    samples, filtered = context.samples(), set()
    thumbnails: dict[str, Array] = {}
    for batch in context.batches:
        thumbnails |= read_thumbnails(context.folder("ingest", batch))
    for source in context.inputs:
        filtered.update(context.summary(source.name, source.item).get("left_out", ()))
    if unknown := filtered - {sample.name for sample in samples}:
        raise TubergradeError(f"a filter leaves out {some_of(sorted(unknown))}, which is no sample's `name`")
    ledger = Ledger.read(context.root / LEDGER, settings.seed, settings.grouping())
    assignments = assign_splits(samples, thumbnails, ledger, settings, seen_by(context, context.ancestors), filtered)
    ledger.write(context.root / LEDGER)

    splits = write_split(context.out, samples, assignments, context.root / "data")
    names = context.read(ConvertSummary, "convert", context.batches[0])
    table = tubers_by_class(splits, names.classes)
    write_text(context.out / TABLE, markdown(table))
    leaked = leaks(splits, thumbnails, settings)
    lacking = [f"{row['class']} in {name}" for row in table for name in splits if not row[name]]
    hashes = {name: content_hash(photos) for name, photos in splits.items()}
    return SplitSummary(
        train=len(splits["train"]),
        val=len(splits["val"]),
        test=len(splits["test"]),
        left_out=len(samples) - sum(map(len, splits.values())),
        groups=len({assignment.group for assignment in assignments}),
        dataset=hash_value([hashes, names.classes, names.defects]),
        test_set=hashes["test"],
        classes=names.classes,
        defects=names.defects,
        checks={
            "leakage": Check(not leaked, f"In two splits: {some_of(leaked, 20) or 'no photo and no group'}"),
            "class_coverage": Check(not lacking, f"Classes with no tuber: {', '.join(lacking) or 'none'}"),
        },
    )
