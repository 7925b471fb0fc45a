"""Write the page about the dataset."""

from tubergrade.core.files import read_json
from tubergrade.core.samples import read_samples
from tubergrade.datasets.audit import AUDIT, BatchFacts, write_audit
from tubergrade.datasets.convert import read_problems
from tubergrade.datasets.drift import drifts
from tubergrade.datasets.ingest import read_files
from tubergrade.datasets.split import ASSIGNMENTS, Assignment
from tubergrade.workspace.outputs import StepContext, Summary, check


def run(context: StepContext) -> Summary:
    batches = [
        BatchFacts(
            name,
            read_files(context.folder("ingest", name)),
            read_samples(context.folder("convert", name), context.folder("raw", name)),
            read_problems(context.folder("convert", name)),
            context.summary("convert", name),
        )
        for name in context.batches
    ]
    assignments = {name: Assignment(**own) for name, own in read_json(context.folder("split") / ASSIGNMENTS).items()}
    copies = read_samples(context.folder("augment", "train"), context.folder("augment", "train"), limit=15)
    found = list(drifts(batches, {name for name, own in assignments.items() if own.side == "train"}))
    drift = check(not found, f"Unlike the training photos: {'; '.join(found) or 'no batch'}")
    return write_audit(context.out / AUDIT, batches, assignments, copies, context.summary("split")) | {
        "checks": {"drift": drift}
    }
