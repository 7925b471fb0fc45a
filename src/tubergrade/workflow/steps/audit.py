"""Write the page about the dataset."""

from tubergrade.datasets.audit import AUDIT, BatchFacts, write_audit
from tubergrade.datasets.convert import read_problems
from tubergrade.datasets.drift import drifts
from tubergrade.datasets.ingest import read_files
from tubergrade.datasets.samples import read_samples
from tubergrade.datasets.split import ASSIGNMENTS, Assignment
from tubergrade.files import read_json
from tubergrade.workflow.outputs import Job, Summary, check


def run(job: Job) -> Summary:
    batches = [
        BatchFacts(
            name,
            read_files(job.folder("ingest", name)),
            read_samples(job.folder("convert", name), job.folder("raw", name)),
            read_problems(job.folder("convert", name)),
            job.summary("convert", name),
        )
        for name in job.batches
    ]
    assignments = {name: Assignment(**own) for name, own in read_json(job.folder("split") / ASSIGNMENTS).items()}
    copies = read_samples(job.folder("augment", "train"), job.folder("augment", "train"), limit=15)
    found = list(drifts(batches, {name for name, own in assignments.items() if own.side == "train"}))
    drift = check(not found, f"Unlike the training photos: {'; '.join(found) or 'no batch'}")
    return write_audit(job.out / AUDIT, batches, assignments, copies, job.summary("split")) | {
        "checks": {"drift": drift}
    }
