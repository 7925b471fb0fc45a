"""Write the page about the dataset."""

from tubergrade.datasets.audit import AUDIT, BatchFacts, write_audit
from tubergrade.datasets.convert import read_problems
from tubergrade.datasets.ingest import read_files
from tubergrade.datasets.samples import read_samples
from tubergrade.datasets.split import ASSIGNMENTS, Assignment
from tubergrade.files import read_json
from tubergrade.workflow.outputs import Job, Summary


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
    return write_audit(job.out / AUDIT, batches, assignments, copies, job.summary("split"))
