"""A page about the dataset."""

from tubergrade.assets.augment import augment
from tubergrade.assets.convert import convert
from tubergrade.assets.ingest import ingest
from tubergrade.assets.split import split
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_dataset
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import Check, SplitSummary, Summary


@step(deps=[ingest, convert, split, augment], warnings=["drift"], publish=publish_dataset, presents=True, is_light=True)
def audit(context: StepContext) -> Summary:
    """Write a page about the dataset and what is wrong with it, and warn of a batch that is unlike the others."""
    from tubergrade.core.files import read_json
    from tubergrade.datasets.audit import AUDIT, Splitting, write_audit
    from tubergrade.datasets.drift import drifts
    from tubergrade.datasets.findings import read_batch
    from tubergrade.datasets.split import ASSIGNMENTS, Assignment
    from tubergrade.workspace.datasets import augmented_images

    batches = []
    for name in context.batches:
        raw, ingested, converted = (context.folder(source, name) for source in ("raw", "ingest", "convert"))
        batches.append(read_batch(raw, ingested, converted))
    stored = read_json(context.folder("split") / ASSIGNMENTS)
    assignments = {name: Assignment(**fields) for name, fields in stored.items()}
    trained_on = {name for name, assignment in assignments.items() if assignment.split == "train"}
    found = list(drifts(batches, trained_on))

    summary = context.read(SplitSummary, "split")
    copies = {name: assignment.copies for name, assignment in assignments.items()}
    splitting = Splitting(
        context.summary("split"), assignments, augmented_images(context, "train", context.scratch, 15)
    )
    warnings = [*found, *(check.description for check in summary.checks.values() if not check.passed)]
    counts = write_audit(context.out / AUDIT, batches, summary.classes, copies, splitting, warnings=warnings)
    drift = Check(not found, f"Unlike the training photos: {'; '.join(found) or 'no batch'}")
    return Summary(**counts, checks={"drift": drift})
