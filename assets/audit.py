"""A page about the dataset."""

from tubergrade.assets.augment import augment
from tubergrade.assets.convert import convert
from tubergrade.assets.ingest import ingest
from tubergrade.assets.split import split
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_dataset
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import Check, Summary


@step(deps=[ingest, convert, split, augment], warnings=["drift"], publish=publish_dataset, presents=True, is_light=True)
def audit(context: StepContext) -> Summary:
    """Write a page about the dataset and what is wrong with it, and warn of a batch that is unlike the others."""
    from tubergrade.core.files import read_json
    from tubergrade.core.samples import read_samples
    from tubergrade.datasets.audit import AUDIT, BatchFacts, write_audit
    from tubergrade.datasets.convert import read_problems
    from tubergrade.datasets.drift import drifts
    from tubergrade.datasets.ingest import read_files
    from tubergrade.datasets.split import ASSIGNMENTS, Assignment
    from tubergrade.workspace.datasets import augmented_images

    batches = []
    for name in context.batches:
        converted = context.folder("convert", name)
        files = read_files(context.folder("ingest", name))
        samples = read_samples(converted, context.folder("raw", name))
        batches.append(BatchFacts(name, files, samples, read_problems(converted), context.summary("convert", name)))
    stored = read_json(context.folder("split") / ASSIGNMENTS)
    assignments = {name: Assignment(**fields) for name, fields in stored.items()}
    copies = augmented_images(context, "train", context.scratch, limit=15)
    counts = write_audit(context.out / AUDIT, batches, assignments, copies, context.summary("split"))

    trained_on = {name for name, assignment in assignments.items() if assignment.split == "train"}
    found = list(drifts(batches, trained_on))
    drift = Check(not found, f"Unlike the training photos: {'; '.join(found) or 'no batch'}")
    return Summary(**counts, checks={"drift": drift})
